"""What a page's form or an API call can ask to be rerun, and how that becomes owed work."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from abtests.models import Evidence, Rerun
from abtests.reruns import costs, scopes
from abtests.reruns.drafts import Draft, Question
from abtests.signals import rerun_asked
from alerts.detection.model import DEFAULT_PERCENT
from alerts.log import log
from alerts.rules import load_rules, settings_for
from alerts.triage.lookup import alerts_of, summaries_of
from ingest import bulk
from ingest.api import fields
from ingest.errors import InputError
from ingest.models import Project, Series


class RerunWishes(serializers.Serializer):
    """Give one of `summary`, `alert`, `series` with `revision`, or `pull_request` with `revision`."""

    kind = serializers.ChoiceField(Rerun.Kind.choices)
    summary = fields.row_id(required=False)
    alert = fields.row_id(required=False)
    series = fields.row_id(required=False)
    pull_request = fields.row_id(required=False)
    revision = fields.optional_label(help_text="A point's commit, a pull request's, or the one suspect to confirm.")
    base = fields.optional_label(help_text="Of a pull request. Unless it is given, where that forked.")
    suite = fields.optional_label(help_text="Of a pull request. Unless it is given, all that can be rerun.")
    repeats = serializers.IntegerField(
        min_value=1, max_value=costs.MOST_REPEATS, required=False, help_text="A retrigger's runs on either side."
    )


def drafts_for(project: Project, wishes: Mapping[str, Any]) -> list[Draft]:
    """What valid RerunWishes would start."""
    kind, revision, repeats = wishes["kind"], wishes.get("revision", ""), wishes.get("repeats", costs.REPEATS)
    subjects = [name for name in ("summary", "alert", "series", "pull_request") if name in wishes]
    if len(subjects) != 1:
        raise InputError("Give one of summary, alert, series or pull_request.")
    [subject], number = subjects, wishes[subjects[0]]
    if (subject == "pull_request") != (kind == Rerun.Kind.PULL_REQUEST):
        raise InputError("kind: the kind pull_request and the field pull_request go together")
    if subject == "summary":
        return scopes.draft_for_summary(summaries_of(project, [number])[0], kind, revision, repeats)
    if subject == "alert":
        return scopes.draft_for_alert(alerts_of(project, [number])[0], kind, revision, repeats)
    if not revision:
        raise InputError("revision: say which commit")
    if subject == "pull_request":
        return scopes.draft_for_pull_request(project, number, revision, wishes.get("base", ""), wishes.get("suite", ""))
    if not (series := Series.objects.filter(branch__project=project, id=number).select_related("branch").first()):
        raise InputError(f"series: there is no series {number}")
    return scopes.draft_for_point(series, revision, kind, repeats)


def start(project: Project, actor: str, drafts: Sequence[Draft]) -> list[Rerun]:
    """An empty `actor` is autopilot. Where a rerun under way already does the job, that one is returned."""
    if not actor and any(each.rerun.pull_request is not None for each in drafts):
        raise InputError("A pull request is rerun only when a sheriff asks.")
    with project.locked():
        reruns = [_under_way(each, actor) or _save(each, actor) for each in drafts]
        rerun_asked.send(Rerun)
    return reruns


def _under_way(draft: Draft, actor: str) -> Rerun | None:
    wanted = {(each.series.id, each.start, each.end) for each in draft.questions}
    for rerun in Rerun.objects.filter(suite=draft.rerun.suite, kind=draft.rerun.kind).exclude(due=None):
        if wanted <= set(rerun.evidence.values_list("series_id", "start", "end")):
            if actor and not rerun.actor:  # It no longer depends on autopilot's budget.
                rerun.actor = actor
                rerun.save(update_fields=["actor"])
            return rerun
    return None


def _save(draft: Draft, actor: str) -> Rerun:
    rerun = draft.rerun
    rerun.actor, rerun.due = actor, timezone.now()
    rerun.save()
    _save_questions(rerun, draft.questions)
    text = f"started {rerun}: {rerun.get_kind_display().lower()}, in the suite {rerun.suite_name}"
    log(rerun.project, actor, text, [each.alert.summary_id for each in draft.questions if each.alert])
    rerun.log.create(text=f"{actor or 'Autopilot'} asked for it")
    return rerun


def _save_questions(rerun: Rerun, questions: Sequence[Question]) -> None:
    assert rerun.suite
    series, starts, ends, alerts, are_parts = map(list, zip(*questions, strict=True))
    rules = load_rules(rerun.project)
    settings = [settings_for(each, rerun.branch.name, rules) for each in series]
    thresholds = [(alert or own).threshold for alert, own in zip(alerts, settings, strict=True)]
    bulk.insert(
        Evidence,
        len(questions),
        rerun_id=rerun.id,
        series_id=[each.id for each in series],
        alert_id=[alert and alert.id for alert in alerts],
        start=starts,
        end=ends,
        base=starts,
        revision=ends,
        is_part=are_parts,
        # A move from zero has no percentage.
        expected=[alert and math.copysign(alert.size, alert.after - alert.before) for alert in alerts],
        threshold=[each.amount if each.kind == "percent" else DEFAULT_PERCENT for each in thresholds],
        lower_is_better=[each.lower_is_better for each in settings],
        same_platform=[rerun.suite.is_platform(each.platform) for each in series],
        steps=[[]] * len(questions),
    )
