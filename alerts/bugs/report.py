"""What a bug says about a summary, in Markdown. It stays far below the 65,535 characters that trackers take."""

import shlex

from alerts.links import graph_url, summary_url
from alerts.markup import block, cell, code, inert, link
from alerts.models import Alert, Summary
from alerts.proofs import load_verdicts
from alerts.summaries import NOT_REAL
from alerts.suspects import load_suspects
from alerts.wording import change_text, interval_text, levels_text, no_blame_text, range_text
from ingest.display import counted, visible
from ingest.models import Revision

MOST_ROWS = 15
MOST_COMMITS = 10


def summary_link(summary: Summary) -> str:
    return link(f"summary {summary.id}", summary_url(summary))  # GitHub would take #7 for its own issue.


def commit_link(summary: Summary, commit: Revision) -> str:
    url = summary.project.commit_url(commit.name)
    return link(code(commit), url) if url else code(commit)


def title_for(summary: Summary, worst: Alert, count: int) -> str:
    """`worst` is the largest of `count` changes in one direction."""
    others = f" and {count - 1:,} more" if count > 1 else ""
    place = f"at {inert(summary.revision, 40)}" if summary.blames_commits else f"in {inert(range_text(summary), 40)}"
    word = "regression" if worst.is_regression else "improvement"
    return f"{change_text(worst)} {word} in {inert(worst.series, 90)}{others} on {inert(summary.branch, 40)} {place}"


class Report:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        alerts = summary.alerts.filter(withdrawn=summary.withdrawn)
        if (real := alerts.exclude(status__in=NOT_REAL)).exists():
            alerts = real
        self.tables = []  # The largest changes, with the number of all, for regressions and then improvements.
        for is_regression in (True, False):
            side = alerts.filter(is_regression=is_regression)
            if largest := list(side.select_related("series").order_by("-size", "id")[:MOST_ROWS]):
                self.tables.append((largest, side.count()))

    @property
    def title(self) -> str:
        largest, count = self.tables[0]
        return title_for(self.summary, largest[0], count)

    def markdown(self) -> str:
        summary = self.summary
        if not self.tables:
            return f"See {summary_link(summary)}."
        largest = self.tables[0][0]
        opening = (
            f"Sheriff found this on {code(summary.branch)} in {code(range_text(summary))}."
            f" See {summary_link(summary)} and the {link('graph', graph_url(summary, largest))}."
        )
        tables = [self._table(alerts, count) for alerts, count in self.tables]
        return "\n\n".join([opening, *tables, *self._causes(largest[0]), *self._rerun(largest[0])])

    def _table(self, alerts: list[Alert], count: int) -> str:
        noun = "regression" if alerts[0].is_regression else "improvement"
        verdicts = load_verdicts(alerts)
        headings = ["Change", "Test", "Before → after", "95% interval", *(["Rerun"] if verdicts else [])]
        rows = [headings, ["---:"] + ["---"] * (len(headings) - 1)]
        for alert in alerts:
            # Without a percentage, the change and its interval hold the unit, which is the user's text.
            figure = str if alert.before else code
            change = link(figure(change_text(alert)), graph_url(self.summary, [alert]))
            test = " on ".join(filter(None, [code(alert.series), code(alert.series.variant)]))
            cells = [change, test, code(levels_text(alert)), figure(interval_text(alert))]
            rows.append([*cells, code(verdicts.get(alert.id, ""))] if verdicts else cells)
        lines = [f"### {counted(count, noun)}\n", *(f"| {' | '.join(map(cell, row))} |" for row in rows)]
        if count > len(alerts):
            lines.append("\n" + link(f"{count - len(alerts):,} more", f"{summary_url(self.summary)}?show={noun}s"))
        return "\n".join(lines)

    def _causes(self, worst: Alert) -> list[str]:
        summary = self.summary
        parts = [code(sentence) for sentence in [summary.suspect_job, *worst.differences[:5]] if sentence]
        if not summary.blames_commits:
            return ["### Cause", no_blame_text(summary), *parts]
        suspects = load_suspects([summary], MOST_COMMITS)[summary.id]
        lines = [
            " ".join(filter(None, ["-", commit_link(summary, commit), code(commit.subject)]))
            + (f" by {code(commit.author)}" if commit.author else "")
            for commit in suspects.commits
        ]
        if suspects.more:
            lines.append(f"- {link(f'{suspects.more:,} more', summary_url(summary) + '?all_commits')}")
        return [f"### {counted(suspects.total, 'suspect')}", "\n".join(lines), *parts] if lines else parts

    def _rerun(self, alert: Alert) -> list[str]:
        """Over the alert's own range, as the summary's may have been narrowed by an unrelated alert."""
        summary, series = self.summary, alert.series
        if alert.previous_revision_id == alert.revision_id:
            return []
        words = ["sheriff", "bisect", "--repo", ".", "--good", alert.previous_revision.name]
        words += ["--bad", alert.revision.name, "--benchmark", series.name]
        if summary.branch.series.filter(name=series.name).exclude(metric=series.metric).exists():
            words += ["--metric", series.metric]
        command = shlex.join([*map(visible, words), "--", "COMMAND"])
        return ["### Rerun it", "In a clone, with COMMAND being what runs the benchmark:", block(command)]
