from typing import TYPE_CHECKING

import click

from ingest.errors import InputError
from sheriff.cli.server import open_database

if TYPE_CHECKING:
    from django.contrib.auth.models import User


@click.group()
def command() -> None:
    """Invite people, and recover or disable their accounts."""
    open_database()


@command.command()
def setup() -> None:
    """Print the one-time link that creates the site's first administrator."""
    from sheriff.accounts.links import setup_link

    if not (link := setup_link()):
        raise InputError("There is an administrator already. For a lost password, run `sheriff user recover NAME`.")
    click.echo(link)


@command.command()
@click.argument("project")
@click.option("--role", required=True, type=click.Choice(["viewer", "sheriff", "administrator"]))
def invite(project: str, role: str) -> None:
    """Print a one-time link to join a project."""
    from ingest import members
    from ingest.projects import find_project

    click.echo(members.invite(find_project(project), "the server", role)[1])


@command.command()
@click.argument("name")
def recover(name: str) -> None:
    """Print a one-time link to choose a new password."""
    from sheriff.accounts.links import recovery_link

    if not (user := _find(name)).is_active:
        raise InputError(f"{name} is disabled. `sheriff user set {name} --enabled` undoes that.")
    click.echo(recovery_link(user))


@command.command(name="set")
@click.argument("name")
@click.option("--site-administrator/--no-site-administrator", "is_superuser", default=None, help="Of every project.")
@click.option("--enabled/--disabled", "is_active", default=None, help="A disabled person is signed out at once.")
def configure(name: str, **wishes: bool | None) -> None:
    """Change what an account may do."""
    from django.contrib.auth.models import User

    from ingest.models import Invitation

    user = _find(name)
    others = User.objects.filter(is_superuser=True, is_active=True).exclude(id=user.id)
    if False in wishes.values() and user.is_superuser and not others.exists():
        raise InputError(f"{name} is the site's only administrator. Make another first.")
    User.objects.filter(id=user.id).update(**{field: wish for field, wish in wishes.items() if wish is not None})
    if wishes["is_active"] is False or (user.is_superuser and wishes["is_superuser"] is False):
        Invitation.objects.filter(inviter=name).delete()


@command.command(name="list")
def list_users() -> None:
    """Print each account's name and roles."""
    from django.contrib.auth.models import User

    for user in User.objects.order_by("username").prefetch_related("memberships__project"):
        standing = ["disabled"] * (not user.is_active) + ["site administrator"] * user.is_superuser
        roles = [f"{member.role} of {member.project}" for member in user.memberships.all()]
        click.echo(f"{user.username}\t{', '.join(standing + roles)}")


def _find(name: str) -> "User":
    from django.contrib.auth.models import User

    if not (user := User.objects.filter(username=name).first()):
        raise InputError(f"There is no user {name!r}. `sheriff user list` prints their names.")
    return user
