from pathlib import Path
from typing import Any

import click

from sheriff.cli.reporting import chosen_settings, report_and_exit, report_options


@click.command("compare")
@click.argument("base", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.option("--format", help="The format of both files, if their content does not tell.")
@report_options
def command(base: Path, new: Path, format: str | None, **options: Any) -> None:
    """Judge two result files, unpaired.

    Exits 1 if the gate fails, and 3 if it cannot tell: a benchmark is missing from NEW, or has a single value.
    """
    from abtests.experiments.model import Settings
    from abtests.experiments.result_files import compare_files

    report_and_exit(compare_files(base, new, chosen_settings(Settings(), options), format), options)
