import click

from benchmarks.service import comparing, graph_page, soak, targets, wide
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


@main.command(name="wide")
@click.option("--shape", "shapes", type=click.Choice(list(wide.SHAPES)), multiple=True, help="Only this one.")
def measure_wide(shapes: tuple[str, ...]) -> None:
    """Every page, endpoint and command, at two sizes. Fails if it has left one out."""
    if not wide.measure(shapes or list(wide.SHAPES)):
        raise click.ClickException("Time what is missing, in benchmarks/service/wide/.")


@main.command(name="compare")
def measure_comparing() -> None:
    """Comparisons and checks of 50 to 20,000 series."""
    with running() as rig:
        comparing.measure(rig)


@main.command(name="graph")
def measure_graph_page() -> None:
    """The graph page, in Chromium."""
    with running() as rig:
        graph_page.measure(rig)


@main.command(name="soak")
@click.option("--clients", default=16, show_default=True)
@click.option("--seconds", default=300, show_default=True)
def measure_soak(clients: int, seconds: int) -> None:
    """Many clients and two workers. Needs PostgreSQL and Redis."""
    with running() as rig:
        soak.second_worker(rig)
    with running() as rig:
        soak.soak(rig, clients, seconds)


if __name__ == "__main__":
    main()
