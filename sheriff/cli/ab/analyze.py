from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from sheriff.cli.reporting import chosen_settings, report_and_exit, report_options, test_option


@click.command("analyze")
@click.argument("path", type=click.Path(path_type=Path))
@test_option
@report_options
@click.option("--concurrency", type=click.IntRange(min=1), help="In an rps folder, the step of the ramp to compare.")
@click.option("--cpus", type=click.IntRange(min=1), help="In an rps folder, the CPUs of the machine that ran it.")
def command(path: Path, concurrency: int | None, cpus: int | None, **options: Any) -> None:
    """Judge paired runs.

    PATH is a folder written by `ab run`, an rps folder, or a CSV with the columns pair, arm, benchmark, value and
    optionally unit. Exits 1 if the gate fails, and 3 if it cannot tell.
    """
    from abtests.experiments.analysis import analyse
    from abtests.experiments.reading import read_experiment

    experiment = read_experiment(path, concurrency=concurrency, cpus=cpus)
    report_and_exit(analyse(replace(experiment, settings=chosen_settings(experiment.settings, options))), options)
