"""What a notice says. It is plain text, so that nothing in a name can be markup."""

from collections.abc import Sequence

from alerts.bugs.report import title_for
from alerts.links import graph_url, summary_url
from alerts.markup import inert
from alerts.models import Alert, Notice, Summary
from alerts.proofs import load_verdicts
from alerts.suspects import load_suspects
from alerts.wording import change_text, counts_text, levels_text, no_blame_text, range_text
from ingest.display import counted

MOST_ALERTS, MOST_COMMITS = 8, 3


def announcement(summary: Summary, alerts: Sequence[Alert]) -> tuple[str, str]:
    """The title and the body. `alerts` has the regressions first, and then the largest."""
    worst = alerts[0]
    regressions = sum(alert.is_regression for alert in alerts)
    headline = counts_text(regressions, len(alerts) - regressions, " and ")
    lines = [f"{headline} on {inert(summary.branch)} in {inert(range_text(summary))}:", ""]
    verdicts = load_verdicts(alerts[:MOST_ALERTS])
    for alert in alerts[:MOST_ALERTS]:
        name = inert(f"{alert.series} {alert.series.variant}".strip(), 120)
        lines.append(f"  {inert(change_text(alert), 30)}  {name}  {inert(levels_text(alert), 60)}")
        if alert.id in verdicts:
            lines.append(f"    Rerun: {inert(verdicts[alert.id], 200)}")
    if len(alerts) > MOST_ALERTS:
        lines.append(f"  and {len(alerts) - MOST_ALERTS:,} more")
    lines += ["", *_causes(summary), "", f"Summary: {summary_url(summary)}", f"Graph: {graph_url(summary, alerts)}"]
    if summary.bug:
        lines.append(f"Bug: {summary.bug.public_url}")
    return f"[{summary.project}] {title_for(summary, worst, regressions or len(alerts))}", "\n".join(lines)


def withdrawal(announced: Notice, reason: str) -> tuple[str, str]:
    assert announced.summary
    prefix = f"[{announced.summary.project}] "
    subject = announced.title.removeprefix(prefix)
    body = (
        f"This was announced on {announced.created:%d %B at %H:%M} UTC, and no longer stands: {reason}.\n\n  {subject}"
    )
    return f"{prefix}Withdrawn: {subject}", f"{body}\n\nSummary: {summary_url(announced.summary)}"


def _causes(summary: Summary) -> list[str]:
    caution = [inert(summary.suspect_job)] if summary.suspect_job else []
    if not summary.blames_commits:
        return [no_blame_text(summary), *caution]
    suspects = load_suspects([summary], MOST_COMMITS)[summary.id]
    lines = [f"{counted(suspects.total, 'suspect')}:"]
    for commit in suspects.commits:
        author = f"({inert(commit.author, 60)})" if commit.author else ""
        lines.append("  " + " ".join(filter(None, [inert(commit, 40), inert(commit.subject, 100), author])))
    return [*lines, *([f"  and {suspects.more:,} more"] if suspects.more else []), *caution]
