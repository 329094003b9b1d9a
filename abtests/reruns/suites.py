"""Checks and stores a suite's settings, and finds the suite that can rerun a series."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

import orjson
from django.core.validators import RegexValidator
from rest_framework import serializers

from abtests.models import Place, Suite
from abtests.reruns.stopping import cancel
from alerts.log import log
from alerts.rules import matcher
from ingest import formats
from ingest.api import fields
from ingest.encryption import Secret
from ingest.errors import InputError
from ingest.formats import environment
from ingest.models import Project, Series
from ingest.models.projects import web_address

SECRETS = ("webhook_url", "token")
NEEDED = {
    Place.GITHUB: ("github_repository", "github_workflow", "github_ref", "token"),
    Place.WEBHOOK: ("webhook_url",),
}


def _text(help_text: str, max_length: int = 2000, **options: Any) -> serializers.CharField:
    options = {"required": False, "allow_blank": True} | options
    return serializers.CharField(max_length=max_length, help_text=help_text, **options)


def _like(pattern: str, example: str) -> list[RegexValidator]:
    return [RegexValidator(rf"\A({pattern})\Z", f"It must look like {example}.", flags=re.ASCII)]


class _Options(serializers.DictField):
    """A form and the command line give it as text."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            options = orjson.loads(data or "{}") if isinstance(data, str) else data
        except orjson.JSONDecodeError as error:
            raise serializers.ValidationError(f"It is not JSON: {error}") from error
        if "\\x00" in repr(options):
            raise serializers.ValidationError("Null characters are not allowed.")
        return super().to_internal_value(options)


class SuiteSettings(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = fields.label(help_text="The suite, as uploads name it. * stands for any text.")
    platform = fields.optional_label(help_text="Set it only if these machines are the ones that CI uses for it.")
    options = fields.optional_label(help_text="The options that uploads give, such as pgo.")
    repository = _text("A URL that git can fetch, or a folder on the machine.")
    build = _text("A shell command, run once per commit and machine.", 20_000)
    command = _text("A shell command that prints results, or writes them to $SHERIFF_RESULTS.", 20_000)
    format = _text("Of the results. Unless it is given, their content decides.")
    arm = _text("Runs the targets of AB_environments in this arm, instead of a command.")
    environments = _text("That folder, in the repository.", allow_blank=False)
    time_limit = serializers.IntegerField(
        min_value=1, max_value=7 * 86_400, required=False, help_text="Seconds, for a build and for each run."
    )
    max_runs = serializers.IntegerField(min_value=24, max_value=2000, required=False, help_text="Of one rerun.")
    place = serializers.ChoiceField(Place.choices, required=False, help_text="Where it runs.")
    wait_minutes = serializers.FloatField(
        min_value=0.01, max_value=10_080, required=False, help_text="For a runner to join, or a CI job to report."
    )
    coiled_options = _Options(required=False, help_text="Arguments of coiled.Cluster, as JSON.")
    github_repository = _text("The one that has the workflow.", validators=_like(r"[\w-]+/[\w.-]+", "OWNER/NAME"))
    github_workflow = _text("The workflow's file name.", validators=_like(r"\w[\w.-]*", "sheriff-rerun.yml"))
    github_ref = _text("The branch from which the workflow is read.")
    github_url = _text("GitHub's API.", allow_blank=False, validators=[web_address])
    webhook_url = _text("Gets a POST. {job} in it becomes the job's ID.", write_only=True, validators=[web_address])
    token = _text("Sent as a bearer token.", write_only=True, validators=_like("[!-~]+", "a token, without spaces"))


def save_suite(suite: Suite, actor: str, wishes: Mapping[str, Any], owns_server: bool) -> Suite:
    """Applies valid SuiteSettings to a new or a stored suite. Those that are left out stay as they are."""
    project, destination = suite.project, _destination(suite)
    for name, value in wishes.items():
        setattr(suite, name, Secret.of(value) if name in SECRETS else value)
    if "token" not in wishes and _destination(suite) != destination:
        suite.token = Secret()  # It was not meant for the new address.
    suite.options = environment.options(*suite.options.replace(",", " ").split())
    suite.arm = suite.arm.removeprefix("AB_")
    suite.build, suite.command = (script.replace("\r\n", "\n") for script in (suite.build, suite.command))
    if not suite.runs_in_ci and not owns_server:
        # Its commands could read what the server knows of every project.
        raise InputError("place: only an administrator of the whole server may run commands on its machines")
    _check(suite)
    with project.locked():
        twins = project.suites.filter(name=suite.name, platform=suite.platform, options=suite.options)
        if twins.exclude(id=suite.id).exists():
            raise InputError(f"name: there is already a suite {suite}")
        log(project, actor, f"{'changed' if suite.id else 'set up'} the reruns of the suite {suite}")
        suite.save()
    return suite


def _destination(suite: Suite) -> tuple[str, ...]:
    return suite.place, suite.github_url, suite.webhook_url.sealed


def _check(suite: Suite) -> None:
    if bool(suite.command) == bool(suite.arm):
        raise InputError("command: give either a benchmark command or an arm")
    for name in NEEDED.get(Place(suite.place), ("repository",)):
        if not getattr(suite, name):
            raise InputError(f"{name}: it is needed to run on {Place(suite.place).label}")
    if re.match(r"https?://[^/]*@|\w+://[^/@]*:[^/]*@", suite.repository, re.IGNORECASE):
        raise InputError("repository: benchmarks could read a password there; give the machine an SSH key instead")
    if suite.repository and not suite.repository.startswith("/") and ":" not in suite.repository:
        raise InputError("repository: give a URL, or a folder's whole path")
    if (folder := PurePosixPath(suite.environments)).is_absolute() or ".." in folder.parts:
        raise InputError("environments: it must be a folder in the repository")
    if suite.format and suite.format not in formats.format_names():
        raise InputError(f"format: it must be one of {', '.join(formats.format_names())}")


def delete_suite(suite: Suite, actor: str) -> None:
    with suite.project.locked():
        for rerun in suite.reruns.exclude(due=None):
            cancel(rerun, actor)
        log(suite.project, actor, f"deleted the reruns' settings of the suite {suite}")
        suite.delete()


def load_suites(project: Project) -> list[Suite]:
    return list(project.suites.order_by("id"))


def suite_for(series: Series, suites: Iterable[Suite]) -> Suite | None:
    """The closest match: by name rather than by pattern, then on the series' own platform, then with its options."""

    def closeness(suite: Suite) -> tuple[bool, bool, int]:
        options = set(suite.options.split())
        shared = len(options) if options <= set(series.options.split()) else -1
        return suite.name == series.suite, suite.is_platform(series.platform), shared

    return max((suite for suite in suites if matcher(suite.name)(series.suite)), key=closeness, default=None)
