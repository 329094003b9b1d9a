import click

from benchmarks.service import targets
from benchmarks.service.rig import running


@click.group()
def main() -> None:
    """Uses PostgreSQL and Redis if DATABASE_URL and CELERY_BROKER_URL are set, and SQLite otherwise."""


@main.command(name="targets")
@click.option("--series", default=20_000, show_default=True)
@click.option("--pushes", default=500, show_default=True)
def measure_targets(series: int, pushes: int) -> None:
    """The headline figures, with ten million points loaded."""
    with running() as rig:
        targets.measure(rig, series, pushes)


if __name__ == "__main__":
    main()
