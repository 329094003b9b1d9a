"""`sheriff ab`: a module per subcommand."""

import click

from sheriff.cli.ab import analyze, run, upload


@click.group("ab", commands=[run.command, analyze.command, upload.command])
def command() -> None:
    """Paired A/B tests: is B slower than A?"""
