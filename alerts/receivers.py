"""What this app does when something happens in `ingest`, or to its summaries."""

from typing import Any

from django.db.models import F
from django.dispatch import receiver

from alerts import tasks
from alerts.analysis.downstream import link_downstream
from alerts.bugs.telling import tell_bugs
from alerts.models import Alert, Summary
from alerts.notices.announcing import note_changes
from alerts.notices.sending import notifying
from alerts.releases.meta_bugs import review
from alerts.signals import summaries_changed
from alerts.summaries import refresh
from ingest.formats import units
from ingest.models import Branch, Position, Project, Series
from ingest.signals import analysis_owed, commits_described, series_merging


@receiver(analysis_owed)
def wake_analysis(**_: Any) -> None:
    tasks.analysis.wake()


@receiver(commits_described)
def look_for_originals(branches: list[Branch], from_index: int, **_: Any) -> None:
    """A message or a merge that is learnt after the results can show where a regression came from."""
    project, ids = branches[0].project, [branch.id for branch in branches]
    later = Position.objects.filter(branch__any=ids, index__gte=from_index).values("revision")
    alerts = Alert.objects.live().filter(summary__branch__any=ids, is_regression=True, revision__in=later)
    refresh(project, link_downstream(project, alerts.only("series", "is_regression")))


@receiver(series_merging)
def move_alerts(old: Series, heir: Series, **_: Any) -> None:
    """A renamed benchmark keeps its triage."""
    factor = units.factor(old.unit, heir.unit)
    amounts = {name: F(name) * factor for name in ("before", "after", "low", "high", "noise")}
    old.alerts.update(series=heir, **amounts)


@receiver(summaries_changed)
def pass_the_news_on(project: Project, summaries: list[Summary], **_: Any) -> None:
    if summaries:
        tell_bugs(project, summaries)
        review(project)
        if note_changes(project, summaries):
            notifying.wake()
