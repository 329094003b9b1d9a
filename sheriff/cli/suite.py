from collections.abc import Callable
from pathlib import Path
from typing import Any
from unicodedata import normalize

import click

from ingest.display import visible
from ingest.errors import InputError
from sheriff.cli.server import open_database
from sheriff.client.terminal import say

ACTOR = "the command line"
SETTINGS = {
    "repository": "A URL that git can fetch, or a folder.",
    "build": "A shell command, run once per commit and machine.",
    "command": "A shell command that prints results, or writes them to $SHERIFF_RESULTS.",
    "format": "Of the results.",
    "arm": "Run the targets of AB_environments in this arm, instead of a command.",
    "environments": "That folder, in the repository.",
    "time-limit": "Seconds, for a build and for each run.",
    "max-runs": "Of one rerun.",
    "place": "local, runners, coiled, github or webhook.",
    "wait-minutes": "For a runner to join, or a CI job to report.",
    "coiled-options": "Arguments of coiled.Cluster, as JSON.",
    "github-repository": "OWNER/NAME.",
    "github-workflow": "The workflow's file name.",
    "github-ref": "The branch from which the workflow is read.",
    "github-url": "GitHub's API.",
    "webhook-url": "{job} in it becomes the job's ID.",
}
platform_option = click.option("--platform", default="", help="The series' platform, if these machines are that one.")
options_option = click.option("--options", default="", help="The options that uploads give, such as pgo.")


def _settings(function: Callable[..., None]) -> Callable[..., None]:
    for name, text in reversed(SETTINGS.items()):
        function = click.option(f"--{name}", help=text)(function)
    return function


@click.group()
def command() -> None:
    """Say how suites are rerun."""
    open_database()


@command.command(name="set")
@click.argument("project")
@click.argument("name")
@platform_option
@options_option
@_settings
@click.option("--ask-token", is_flag=True, help="Read the token for GitHub or the webhook from standard input.")
def set_suite(project: str, name: str, platform: str, options: str, ask_token: bool, **given: str | None) -> None:
    """Set up a suite, or change the one with this name, platform and options."""
    from abtests.reruns.suites import SuiteSettings, save_suite

    wishes = {field: value for field, value in given.items() if value is not None}
    if ask_token:
        wishes["token"] = click.prompt("Token", hide_input=True, err=True)
    if (repository := wishes.get("repository")) and Path(repository).is_dir():
        wishes["repository"] = str(Path(repository).resolve())
    wishes = _checked(SuiteSettings, wishes | {"name": name, "platform": platform, "options": options})
    suite = _find(project, name, platform, options)
    try:
        save_suite(suite, ACTOR, wishes, owns_server=True)
    except InputError as error:
        if suite.id or not (namesakes := suite.project.suites.filter(name=suite.name).order_by("id")):
            raise
        raise InputError(
            f"{error}. Another platform, or other options, make another suite, which needs all its own settings. "
            f"To change one that exists, give its --platform and --options: {visible(', '.join(map(str, namesakes)))}."
        ) from error
    say(f"Saved the suite {suite}.")


@command.command(name="list")
@click.argument("project")
def list_suites(project: str) -> None:
    """Print each suite, where it runs, and its command or arm."""
    from abtests.reruns.suites import load_suites
    from ingest.projects import find_project

    for suite in load_suites(find_project(project)):
        click.echo("\t".join(map(visible, (str(suite), suite.place, suite.command or f"AB_{suite.arm}"))))


@command.command()
@click.argument("project")
@click.argument("name")
@platform_option
@options_option
def delete(project: str, name: str, platform: str, options: str) -> None:
    """Forget how a suite is rerun. Its results and evidence stay."""
    from abtests.reruns.suites import delete_suite

    if not (suite := _find(project, name, platform, options)).id:
        raise InputError(f"{project} has no suite {visible(name)} with that platform and those options.")
    delete_suite(suite, ACTOR)


@command.command()
@click.argument("project")
@click.argument("switch", type=click.Choice(["on", "off"]))
@click.option("--daily-minutes", help="Machine time for a day.")
@click.option("--notice-wait-minutes", help="How long a notice may wait for the verdict.")
def autopilot(project: str, switch: str, **given: str | None) -> None:
    """Have new regressions bisected and confirmed without a click."""
    from abtests.reruns.autopilot import AutopilotSettings, configure_autopilot
    from ingest.projects import find_project

    wishes = {field: value for field, value in given.items() if value is not None} | {"enabled": switch}
    configure_autopilot(find_project(project), ACTOR, _checked(AutopilotSettings, wishes))


@command.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def certificate(file: Path) -> None:
    """Write the key and certificate with which a runner joins. Guard it as a password to the server."""
    from django.conf import settings

    from abtests.execution.certificates import runner_certificate, write_private

    try:
        write_private(file, runner_certificate(settings.DATA_DIR, "runner"))
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}.") from error


def _find(project_name: str, name: str, platform: str, options: str) -> Any:
    """The stored suite, or a new one."""
    from abtests.models import Suite
    from ingest.formats import environment
    from ingest.projects import find_project

    name, platform, options = (normalize("NFC", text) for text in (name, platform, options))
    project, words = find_project(project_name), environment.options(*options.replace(",", " ").split())
    return project.suites.filter(name=name, platform=platform, options=words).first() or Suite(project=project)


def _checked(serializer: Any, wishes: dict[str, str]) -> dict[str, Any]:
    from ingest.api.errors import first_fault

    if not (checked := serializer(data=wishes)).is_valid():
        field, fault = first_fault(checked.errors)
        raise InputError(f"--{field.replace('_', '-')}: {fault}")
    return checked.validated_data
