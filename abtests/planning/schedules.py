"""A project's strategies and their arguments. People choose among names; the code comes from the server alone."""

import math
from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from functools import cache, cached_property, lru_cache
from typing import Any

from django.conf import settings
from django.db.models import Avg
from rest_framework import serializers

from abtests.models import Schedule, SuiteSchedule, Trial
from abtests.scheduling.expressions import LONGEST
from abtests.scheduling.globs import alternatives
from abtests.scheduling.model import FAULTS, Strategy
from abtests.scheduling.registry import Registry, load
from abtests.scheduling.versions import fingerprint, version
from alerts.log import log
from ingest.api import fields
from ingest.errors import InputError
from ingest.models import Project, Series

MOST_SHADOWS, MOST_GLOBS, MOST_MINUTES = 8, 200, 100_000
RECENT_TRIALS = 1000


_load = cache(load)


def registry() -> Registry:
    return _load(settings.STRATEGIES)


@lru_cache(maxsize=1024)
def _built(source: str, expression: str, role: object) -> tuple[Strategy, str]:
    original = _load(source).build(expression)
    try:
        return deepcopy(original), fingerprint(original)
    except FAULTS:  # It holds a lock or a connection, so all roles must share it.
        return original, fingerprint(original)


def built(expression: str, role: object = None) -> tuple[Strategy, str]:
    """The strategy and its fingerprint. Each role has objects of its own, so a shadow cannot disturb a live one."""
    return _built(settings.STRATEGIES, expression, role)


class Expression(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=LONGEST, **options)

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        try:
            registry().build(text)
        except InputError as error:
            raise serializers.ValidationError(str(error)) from error
        return text


class Minutes(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        minutes = super().to_internal_value(data)
        if not (math.isfinite(minutes) and 0 < minutes <= MOST_MINUTES):
            raise serializers.ValidationError(f"It must be above 0 and at most {MOST_MINUTES:,}.")
        return minutes


def _check_glob(glob: str) -> None:
    try:
        alternatives(glob)
    except InputError as error:
        raise serializers.ValidationError(str(error)) from error


def _globs(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=fields.label(validators=[_check_glob]), max_length=MOST_GLOBS, **options)


class ScheduleSettings(serializers.Serializer):
    strategy = Expression(required=False, help_text="For each suite that has none of its own.")
    shadows = serializers.ListField(
        child=Expression(), max_length=MOST_SHADOWS, required=False, help_text="They only record what they would run."
    )
    components = serializers.DictField(child=_globs(), required=False, help_text="Each component's globs, by name.")
    rerun_backfills = serializers.BooleanField(required=False, help_text="Backfill by reruns where a suite can be.")

    def validate_components(self, components: dict[str, list[str]]) -> dict[str, list[str]]:
        if len(components) > MOST_GLOBS:
            raise serializers.ValidationError(f"At most {MOST_GLOBS}.")
        return {fields.label().run_validation(name): globs for name, globs in components.items()}


class SuiteScheduleSettings(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = fields.benchmark_name(help_text="The suite, as uploads name it.")
    strategy = Expression(required=False, allow_blank=True, help_text="Empty for the project's.")
    paths = _globs(required=False, help_text="Globs, for skip-unless-changed.")
    components = serializers.ListField(
        child=fields.label(), max_length=MOST_GLOBS, required=False, help_text="For skip-unless-schedules."
    )
    minutes = Minutes(required=False, allow_null=True, help_text="Of one run. It outranks what CI reports.")
    reported_minutes = serializers.FloatField(read_only=True, allow_null=True)


def schedule_of(project: Project) -> Schedule:
    return Schedule.objects.filter(project=project).first() or Schedule(project=project)


def save_schedule(project: Project, actor: str, wishes: Mapping[str, Any]) -> Schedule:
    """Applies valid ScheduleSettings. Those that are left out stay as they are."""
    with project.locked():
        schedule = schedule_of(project)
        for name, value in wishes.items():
            setattr(schedule, name, value)
        schedule.shadows = list(dict.fromkeys(schedule.shadows))
        for suite in project.suite_schedules.all():
            if lost := set(suite.components) - schedule.components.keys():
                raise InputError(f"components: the suite {suite.name} still uses {min(lost)!r}")
        schedule.save()
        shadows = f", with the shadows {'; '.join(schedule.shadows)}" if schedule.shadows else ""
        log(project, actor, f"set scheduling to {schedule.strategy}{shadows}")
    return schedule


def save_suite_schedule(project: Project, actor: str, wishes: Mapping[str, Any]) -> SuiteSchedule:
    """Applies valid SuiteScheduleSettings to the suite that they name."""
    with project.locked():
        # No push touches a misspelt component, so the suite would never run again.
        if unknown := set(wishes.get("components", ())) - schedule_of(project).components.keys():
            raise InputError(f"components: the project has no component {min(unknown)!r}")
        suite, _ = project.suite_schedules.update_or_create(name=wishes["name"], defaults=dict(wishes))
        log(project, actor, f"set the scheduling of {suite.name} to {suite.strategy or 'that of the project'}")
    return suite


def delete_suite_schedule(suite: SuiteSchedule, actor: str) -> None:
    with suite.project.locked():
        log(suite.project, actor, f"cleared the scheduling of {suite.name}")
        suite.delete()


def task_name(series: Series) -> str:
    """Where uploads name no suite, each benchmark stands alone."""
    return series.suite or series.name


def series_by_task(branch_ids: list[int]) -> dict[str, list[Series]]:
    """The first branch that has a series speaks for it."""
    rows = Series.objects.filter(branch__any=branch_ids).order_by("id")
    distinct = {each.key: each for each in sorted(rows, key=lambda each: -branch_ids.index(each.branch_id))}
    tasks = defaultdict(list)
    for each in distinct.values():
        if not each.retired:
            tasks[task_name(each)].append(each)
    return dict(tasks)


class Setup:
    """All of a project's settings, read once."""

    def __init__(self, project: Project) -> None:
        self.project, self.schedule = project, schedule_of(project)
        self.suites = {each.name: each for each in project.suite_schedules.all()}

    def suite(self, name: str) -> SuiteSchedule:
        return self.suites.get(name) or self._unset

    def expression(self, name: str) -> str:
        return self.suite(name).strategy or self.schedule.strategy

    def minutes(self, name: str) -> float | None:
        suite = self.suite(name)
        return suite.minutes or suite.reported_minutes or self._rerun_minutes.get(name)

    def version(self, shadow: str = "") -> str:
        """Of a shadow, or of the live strategies, with the arguments that they are given."""
        own = {name: each.strategy for name, each in self.suites.items() if each.strategy and not shadow}
        expressions = {shadow or self.schedule.strategy, *own.values()}
        arguments = {
            name: (each.paths, each.components, each.minutes)
            for name, each in self.suites.items()
            if each.paths or each.components or each.minutes
        }
        prints = {each: _fingerprint(each) for each in expressions}
        return version(
            shadow, "" if shadow else self.schedule.strategy, own, prints, arguments, self.schedule.components
        )

    @cached_property
    def _unset(self) -> SuiteSchedule:
        return SuiteSchedule()

    @cached_property
    def _rerun_minutes(self) -> dict[str, float]:
        trials = Trial.objects.filter(rerun__project=self.project, rerun__suite__isnull=False, failure="")
        recent = Trial.objects.filter(id__in=trials.order_by("-id").values("id")[:RECENT_TRIALS])
        means = recent.values_list("rerun__suite__name").annotate(mean=Avg("seconds"))
        return {name: seconds / 60 for name, seconds in means}


def _fingerprint(expression: str) -> str:
    try:
        return built(expression)[1]
    except InputError:  # Its name has left the server's strategies since it was chosen.
        return ""
