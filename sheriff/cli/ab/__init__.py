"""`sheriff ab`: a module per subcommand."""

import click

from sheriff.cli import LazyCommands


@click.group("ab", cls=LazyCommands, package=__name__, modules={name: name for name in ("run", "analyze", "upload")})
def command() -> None:
    """Paired A/B tests: is B slower than A?"""
