"""What this app does when something happens in it, or in the apps below."""

from datetime import datetime
from typing import Any

from django.db.models import F
from django.dispatch import receiver

from abtests import tasks
from abtests.models import Check, Evidence, PushPlan, Trial
from abtests.reruns.autopilot import verdict_deadline
from abtests.reruns.wording import verdict_text
from abtests.signals import rerun_asked, rerun_ended
from alerts.models import Summary
from alerts.proofs import deadline_wanted, verdicts_wanted
from ingest import bulk
from ingest.formats import units
from ingest.models import Project, Series
from ingest.signals import commits_renamed, names_in_use, series_merging


@receiver(rerun_asked)
def wake_conductor(**_: Any) -> None:
    tasks.reruns.wake()


@receiver(rerun_ended)
def wake_autopilot(**_: Any) -> None:
    tasks.autopilot.wake()


@receiver(rerun_ended)
def wake_publishing(**_: Any) -> None:
    tasks.publishing.wake()


@receiver(verdicts_wanted)
def tell_verdicts(alert_ids: list[int], **_: Any) -> dict[int | None, str]:
    return {
        each.alert_id: verdict_text(each) for each in Evidence.objects.filter(alert__any=alert_ids, is_current=True)
    }


@receiver(deadline_wanted)
def tell_deadline(summary: Summary, **_: Any) -> datetime | None:
    return verdict_deadline(summary)


@receiver(series_merging)
def move_evidence(old: Series, heir: Series, **_: Any) -> None:
    factor = units.factor(old.unit, heir.unit)
    old.evidence.update(series=heir, before=F("before") * factor, after=F("after") * factor)


@receiver(names_in_use)
def tell_names_in_use(project: Project, **_: Any) -> set[str]:
    """A rerun's conductor and its machine hold the names in memory, where no renaming reaches them."""
    return {name for line in project.reruns.exclude(due=None).values_list("line", flat=True) for name in line}


@receiver(commits_renamed)
def follow_new_names(project: Project, new_names: dict[str, str], **_: Any) -> None:
    def new(name: str) -> str:
        return new_names.get(name, name)

    reruns = [each for each in project.reruns.only("project", "line") if not new_names.keys().isdisjoint(each.line)]
    for rerun in reruns:
        rerun.line = list(map(new, rerun.line))
    bulk.update(reruns, ["line"])

    ids, named = [rerun.id for rerun in reruns], ("start", "end", "base", "revision", "culprit")
    evidence = list(Evidence.objects.filter(rerun__any=ids).only(*named, "steps"))
    for each in evidence:
        vars(each).update({field: new(getattr(each, field)) for field in named})
        each.steps = [step | {"base": new(step["base"]), "revision": new(step["revision"])} for step in each.steps]
    bulk.update(evidence, [*named, "steps"])

    trials = Trial.objects.filter(rerun__any=ids, revision__any=new_names).values_list("id", "revision")
    bulk.update([Trial(id=id, revision=new(name)) for id, name in trials], ["revision"])

    checks = Check.objects.filter(pull__branch__project=project, base__any=new_names).values_list("id", "base")
    bulk.update([Check(id=id, base=new(name)) for id, name in checks], ["base"])

    plans = PushPlan.objects.filter(branch__project=project).exclude(backfills=[]).values_list("id", "backfills")
    renamed = [
        PushPlan(id=id, backfills=[[suite, new(name), by_rerun] for suite, name, by_rerun in backfills])
        for id, backfills in plans
        if any(name in new_names for _, name, _ in backfills)
    ]
    bulk.update(renamed, ["backfills"])
