import click

from sheriff.cli.server import bind_option, database_name, open_database

ROLES = ("web", "worker", "timer")


@click.command()
@bind_option
@click.option("--role", "roles", multiple=True, type=click.Choice(ROLES), help="Run only this, as in a container.")
def command(bind: str, roles: tuple[str, ...]) -> None:
    """Run the web server, the worker and the timer until stopped."""
    from sheriff.supervisor import listen, supervise

    listener = listen(bind) if not roles or "web" in roles else None
    open_database()
    from django.conf import settings

    from abtests.planning.schedules import registry
    from sheriff.accounts.links import setup_link
    from sheriff.datadir import remember_site_url

    registry()  # Strategies that do not load are an error now, and not on some later push.
    if listener:
        remember_site_url(settings.DATA_DIR, settings.SITE_URL)
    running = f"Sheriff is at {settings.SITE_URL}/" if listener else f"Sheriff runs its {' and '.join(roles)}"
    click.echo(f"{running} with its data in {database_name()}")
    if listener and (link := setup_link()):
        if roles:  # A container's output is a log that others may read.
            click.echo("There is no administrator yet. `sheriff user setup` prints the link that creates one.")
        else:
            click.echo(f"Create the administrator with this one-time link:\n\n    {link}\n")
    supervise(listener, only=roles)
