import click

from sheriff.cli.server import bind_option, open_database


@click.command()
@bind_option
def command(bind: str) -> None:
    """Run the web server, the worker and the timer until stopped."""
    from sheriff.supervisor import listen, supervise

    listener = listen(bind)
    open_database()
    from django.conf import settings

    from sheriff.accounts import setup_link

    click.echo(f"Sheriff is at {settings.SITE_URL}/ with its data in {settings.DATA_DIR}")
    if link := setup_link():
        click.echo(f"Create the administrator with this one-time link:\n\n    {link}\n")
    supervise(listener)
