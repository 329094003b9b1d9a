"""Prints other people's text so that neither a terminal nor a CI's log reader takes it for a command."""

import click

from ingest.display import visible


def say(message: str) -> None:
    click.echo(visible(message), err=True)


def warn(message: str) -> None:
    say(f"Warning: {message}")
