"""Decides each series' threshold and direction: a sheriff's rule, else the upload's own setting, else the default."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

from django.db.models import QuerySet

from alerts.detection import Settings, Threshold
from alerts.detection.tables import upload_settings
from alerts.log import log
from alerts.models import Rule
from ingest.errors import InputError
from ingest.models import Project, Series
from ingest.pending import owe_analysis


@lru_cache(maxsize=4096)
def matcher(pattern: str) -> Callable[[str], object]:
    """Brackets and question marks are common in benchmark names, so only the star is special."""
    return re.compile(fnmatch.translate(re.sub(r"([\[?])", r"[\1]", pattern or "*"))).match


def covers(rule: Rule, name: str, metric: str, platform: str, branch: str) -> bool:
    if rule.exact and (rule.name, rule.metric, rule.platform) != (name, metric, platform):
        return False
    is_its_benchmark = matcher(rule.name)(name) and matcher(rule.metric)(metric)
    return bool(is_its_benchmark and matcher(rule.platform)(platform) and matcher(rule.branch)(branch))


def load_rules(project: Project) -> list[Rule]:
    return list(project.rules.order_by("id"))


def settings_for(series: Series, branch_name: str, rules: Iterable[Rule]) -> Settings:
    """`rules` is oldest first."""
    own = upload_settings(series.alerting, series.lower_is_better)
    threshold, lower_is_better = own.threshold, own.lower_is_better
    for rule in rules:
        if covers(rule, series.name, series.metric, series.platform, branch_name):
            if rule.kind and not _would_tighten(rule, threshold):
                threshold = Threshold(rule.amount or 0.0, rule.kind, "rule")  # type: ignore[arg-type]
            if rule.lower_is_better is not None:
                lower_is_better = rule.lower_is_better
    if (threshold, lower_is_better) == (own.threshold, own.lower_is_better):
        return own
    return replace(own, threshold=threshold, lower_is_better=lower_is_better)


def _would_tighten(rule: Rule, threshold: Threshold) -> bool:
    """A suggestion is there to quieten a test, so it leaves alone a branch on which that is quieter still."""
    is_quieter = threshold.kind == "off" or (threshold.kind == "percent" and threshold.amount > (rule.amount or 0))
    return rule.suggested and is_quieter


def covered_series(rule: Rule) -> QuerySet[Series]:
    candidates = Series.objects.filter(branch__project_id=rule.project_id, branch__pull_request=None)
    if rule.name and "*" not in rule.name:
        candidates = candidates.filter(name=rule.name)
    rows = candidates.values_list("id", "name", "metric", "platform", "branch__name")
    return Series.objects.filter(id__any=[row[0] for row in rows if covers(rule, *row[1:])])


def draft_for(project: Project, series: Series) -> Rule:
    """A rule for this benchmark, metric and platform alone: the one that is in force, or else an unsaved one."""
    scope = {"name": series.name, "metric": series.metric, "platform": series.platform, "branch": "", "exact": True}
    covering = [
        rule
        for rule in load_rules(project)
        if covers(rule, series.name, series.metric, series.platform, series.branch.name)
    ]
    return covering[-1] if covering and covering[-1].exact else Rule(project=project, **scope)


def save_rule(rule: Rule, actor: str) -> None:
    """Stores a new or edited rule, and analyses again what it covers or covered."""
    with rule.project.locked():
        if rule.id:
            if not (stored := rule.project.rules.filter(id=rule.id).first()):
                raise InputError("rule: it has been deleted meanwhile")
            owe_analysis(covered_series(stored))
        rule.save()
        owe_analysis(covered_series(rule))
        log(rule.project, actor, f"set a rule: {describe(rule)}")


def delete_rule(rule: Rule, actor: str) -> None:
    with rule.project.locked():
        owe_analysis(covered_series(rule))
        rule.delete()
        log(rule.project, actor, f"deleted a rule: {describe(rule)}")


def describe(rule: Rule) -> str:
    effects = {"percent": [f"threshold {rule.amount or 0:g}%"], "absolute": [f"threshold {rule.amount or 0:g}"]}
    parts = ["no alerts"] if rule.kind == "off" else effects.get(rule.kind, [])
    if rule.lower_is_better is not None:
        parts.append("lower is better" if rule.lower_is_better else "higher is better")
    scope = " ".join(filter(None, [rule.name, rule.metric]))
    places = "".join(f" on {place}" for place in (rule.platform, rule.branch) if place)
    return f"{', '.join(parts)} for {scope}{places}"
