import click

from ingest.errors import InputError
from sheriff.cli.server import open_database


@click.group()
def command() -> None:
    """Create and revoke API tokens."""
    open_database()


@command.command()
@click.argument("project")
@click.option(
    "--role",
    required=True,
    type=click.Choice(["upload", "sheriff", "administrator"]),
    help="A sheriff can also triage, and an administrator manage people, tokens and credentials.",
)
@click.option("--name", default="", help="What the log calls it.")
def create(project: str, role: str, name: str) -> None:
    """Print a new token. Only its hash is kept."""
    from ingest.access import create_token
    from ingest.projects import find_project

    click.echo(create_token(find_project(project), role, name[:100])[1])


@command.command(name="list")
@click.argument("project")
def list_tokens(project: str) -> None:
    """Print each token's number, role, date and name."""
    from ingest.projects import find_project

    for token in find_project(project).tokens.order_by("id"):
        click.echo(f"{token.id}\t{token.role}\t{token.created:%Y-%m-%d}\t{token.name}")


@command.command()
@click.argument("project")
@click.argument("number", type=click.IntRange(1, 2**31 - 1))
def revoke(project: str, number: int) -> None:
    """Delete a token by its number in the list."""
    from ingest.projects import find_project

    if not find_project(project).tokens.filter(id=number).delete()[0]:
        raise InputError(f"{project} has no token {number}.")
