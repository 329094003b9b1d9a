import click

from sheriff.cli.server import open_database


def _settings(command: click.decorators.FC) -> click.decorators.FC:
    detector = click.option("--detector", type=click.Choice(["default", "ttest"]), help="ttest is Perfherder's.")
    return detector(click.option("--repository-url", help="The repository's web address, for links.")(command))


@click.group()
def command() -> None:
    """Create and configure projects."""
    open_database()


@command.command()
@click.argument("name")
@_settings
def create(name: str, **settings: str | None) -> None:
    """Create a project, which alerts on main or master from its first upload."""
    from ingest.projects import create_project

    create_project(name, **{field: value for field, value in settings.items() if value})
    click.echo(f"Created {name}. For CI, run: sheriff token create {name} --role upload", err=True)


@command.command(name="set")
@click.argument("name")
@_settings
def configure(name: str, **settings: str | None) -> None:
    """Change a project's settings."""
    from ingest.projects import configure_project, find_project

    configure_project(find_project(name), **{field: value for field, value in settings.items() if value is not None})


@command.command()
@click.argument("name")
@click.confirmation_option(prompt="Its settings, members, tokens and A/B tests go with it. Delete it?")
def delete(name: str) -> None:
    """Delete a project that has no results."""
    from ingest.projects import delete_project, find_project

    delete_project(find_project(name))


@command.command(name="list")
def list_projects() -> None:
    """Print the projects' names."""
    from ingest.models import Project

    for project in Project.objects.order_by("name"):
        click.echo(project.name)
