"""Judging alerts, one by one or a summary at a time."""

from collections.abc import Mapping, Sequence

from django.db.models import QuerySet

from alerts.models import Action, Alert, AlertStatus, Resolution, Summary, SummaryStatus
from alerts.triage.edits import Edit, editing
from alerts.triage.lookup import alerts_of, summaries_of
from alerts.wording import named
from ingest.display import counted
from ingest.errors import InputError
from ingest.models import Project

# What a summary can be set to, and what its alerts then become.
VERDICTS: dict[str, str] = {
    **{status: status for status in AlertStatus.values},
    **dict.fromkeys(
        [*Resolution.values, SummaryStatus.INVESTIGATING, SummaryStatus.IMPROVEMENT], AlertStatus.ACKNOWLEDGED
    ),
}


def set_alert_status(
    project: Project, actor: str, alert_ids: Sequence[int], status: str, related_summary: int | None = None
) -> Action | None:
    with editing(project, actor) as edit:
        count = _judge(edit, alerts_of(project, alert_ids), status, related_summary)
        return edit.save(_sentence(counted(count, "alert"), status, related_summary))


def set_summary_status(
    project: Project,
    actor: str,
    summary_ids: Sequence[int],
    status: str,
    related_summary: int | None = None,
    seen_untriaged: Mapping[int, int] | None = None,
) -> Action | None:
    """Judges each summary's untriaged alerts, or all of its alerts when it has been judged before.

    `seen_untriaged` has the last alert id that the actor saw in each summary that they saw as untriaged. Alerts that
    came later, or that another sheriff has judged meanwhile, are left alone.
    """
    with editing(project, actor) as edit:
        summaries = summaries_of(project, summary_ids)
        judge_summaries(edit, summaries, status, related_summary, seen_untriaged or {})
        return edit.save(_sentence(named(summaries), status, related_summary))


def judge_summaries(
    edit: Edit, summaries: list[Summary], status: str, related_summary: int | None, seen_untriaged: Mapping[int, int]
) -> None:
    by_id = {summary.id: summary for summary in summaries}
    if status == SummaryStatus.IMPROVEMENT and any(summary.untriaged_regressions for summary in summaries):
        raise InputError("status: a summary with untriaged regressions is no improvement")

    def is_open_to_it(summary_id: int, alert_id: int, alert_status: str) -> bool:
        is_untriaged = alert_status == AlertStatus.UNTRIAGED
        if summary_id in seen_untriaged:
            return is_untriaged and alert_id <= seen_untriaged[summary_id]
        if is_untriaged or status == AlertStatus.UNTRIAGED:
            return True
        current = by_id[summary_id].status
        # Resolving an investigation does not revive the alerts that were found invalid on the way.
        return current != SummaryStatus.UNTRIAGED and VERDICTS[current] != VERDICTS[status]

    rows = Alert.objects.live().filter(summary__any=by_id).values_list("summary_id", "id", "status")
    judged = {row[1]: row[0] for row in rows if is_open_to_it(*row)}
    _judge(edit, Alert.objects.filter(id__any=judged), VERDICTS[status], related_summary)
    overtaken = seen_untriaged.keys() - judged.values()
    for summary in summaries:
        if summary.id not in overtaken and status != AlertStatus.ACKNOWLEDGED:
            edit.set(summary, resolution=status if status in Resolution.values else "")


def _judge(edit: Edit, alerts: QuerySet[Alert], status: str, related_id: int | None) -> int:
    if related_id is not None:
        if status not in (AlertStatus.REASSIGNED, AlertStatus.DOWNSTREAM):
            raise InputError("related_summary: only a reassigned or downstream alert has one")
        related = edit.project.summaries.filter(id=related_id, merged_into=None).first()
        if related is None:
            raise InputError(f"related_summary: there is no summary #{related_id}")
        for summary_id, branch_id in alerts.values_list("summary_id", "summary__branch_id").order_by().distinct():
            if summary_id == related.id:
                raise InputError("related_summary: it must be another summary")
            if (branch_id == related.branch_id) != (status == AlertStatus.REASSIGNED):
                raise InputError("related_summary: reassign within a branch, and mark downstream across branches")
    return edit.set_all(alerts, status=str(status), related_summary_id=related_id, decided=True)


def _sentence(subject: str, status: str, related_id: int | None) -> str:
    if status == AlertStatus.ACKNOWLEDGED:
        return f"acknowledged {subject}"
    if related_id:
        return f"marked {subject} {status} {'to' if status == AlertStatus.REASSIGNED else 'of'} #{related_id}"
    return f"marked {subject} {SummaryStatus(status).label.lower()}"
