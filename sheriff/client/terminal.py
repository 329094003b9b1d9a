"""Prints other people's text so that neither a terminal nor a CI's log reader takes it for a command."""

import click


def printable(text: str) -> str:
    """One line, with control characters spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def warn(message: str) -> None:
    click.echo(f"Warning: {printable(message)}", err=True)
