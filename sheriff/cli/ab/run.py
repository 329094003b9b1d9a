import signal
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from sheriff.cli.exits import CannotTell
from sheriff.cli.reporting import chosen_settings, report_and_exit, report_options, test_option, write_dashboard
from sheriff.client.terminal import say


@click.command("run")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="ab-results",
    show_default=True,
    help="The folder for results, logs and the dashboard. A run that it holds is resumed.",
)
@click.option("--cluster", default="local", show_default=True, metavar="local|ADDRESS|coiled", help="Where to run.")
@click.option("--repeat", type=click.IntRange(0, 10_000), help="Pairs to run, instead of config.yaml's repeat.")
@click.option("--max-pairs", type=click.IntRange(1, 10_000), help="Add pairs for undecided tests, up to this many.")
@click.option(
    "--time-limit",
    "--timeout",
    type=click.FloatRange(0, 1e7, min_open=True),
    metavar="SECONDS",
    help="For one run of one test, instead of config.yaml's time_limit or 1800.",
)
@click.option("--fresh", is_flag=True, help="Discard the results in OUT instead of resuming.")
@click.option("--rebuild", is_flag=True, help="Build the environments again.")
@click.option("--dry-run", is_flag=True, help="Check DIR and describe its arms; build and run nothing.")
@test_option
@report_options
def command(
    folder: Path,
    out: Path,
    cluster: str,
    repeat: int | None,
    max_pairs: int | None,
    time_limit: float | None,
    fresh: bool,
    rebuild: bool,
    dry_run: bool,
    **options: Any,
) -> None:
    """Run the arms of an AB_environments folder in pairs, and judge them.

    Exits 1 if the gate fails, and 3 if it cannot tell.
    """
    from abtests.execution.arms import load_plan
    from abtests.execution.clusters import ClusterError
    from abtests.execution.experiment import Job, describe_plan, run_experiment
    from abtests.experiments.analysis import Analysis, analyse
    from abtests.experiments.model import Settings
    from sheriff.datadir import data_dir

    settings = chosen_settings(Settings(), options)
    plan = load_plan(folder)
    plan = replace(plan, repeat=plan.repeat if repeat is None else repeat, time_limit=time_limit or plan.time_limit)
    if dry_run or not plan.repeat:
        for line in describe_plan(plan, cluster):
            say(line)
        if not plan.repeat:
            say("A/B tests are off, because repeat is 0. Set it in config.yaml, or pass --repeat 5.")
        if options["as_json"]:
            report_and_exit(Analysis(folder.name, settings, [], []), options)
        return

    job = Job(plan, out, data_dir() / "environments", settings, cluster, max_pairs, fresh, rebuild)
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        analysis = analyse(run_experiment(job, say))
    except KeyboardInterrupt:
        raise CannotTell(f"Interrupted. The finished pairs are in {out}; run again to resume.") from None
    except ClusterError as error:
        raise CannotTell(str(error)) from error
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    write_dashboard(analysis, out / "index.html")
    report_and_exit(analysis, options)
