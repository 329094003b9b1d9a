"""A report as GitHub's Markdown, for the comment and for `sheriff check`."""

from collections.abc import Iterator
from urllib.parse import urlencode

from django.conf import settings
from django.urls import reverse

from abtests.comparing import wording
from abtests.comparing.model import Report, Row
from abtests.models import PullRequest
from alerts.markup import cell, code, link

ROOM = 60_000  # Bytes. GitHub takes 65,536 characters.
MOST_ROWS = 50
# The verdict, the title of its section, and whether that starts open.
SECTIONS = [
    ("worse", "Worse", True),
    ("incomparable", "Not comparable", True),
    ("missing", "Missing", True),
    ("inconclusive", "Cannot tell", False),
    ("better", "Better", False),
    ("new", "New", False),
    ("same", "Within the threshold", False),
    ("off", "Not judged", False),
]
COLUMNS = {
    "name": "Benchmark",
    "base": "Base",
    "new": "New",
    "change": "Change",
    "interval": "95% interval",
    "threshold": "Threshold",
    "runs": "Runs",
    "against": "Against",
    "note": "Note",
}
NUMBERS = {"base", "new", "change", "interval"}


def report_url(report: Report, pull: PullRequest | None) -> str:
    """Empty if no page shows this report: files are kept only for a pull request."""
    new, base = report.new, report.base
    if pull:
        return f"{settings.SITE_URL}{pull.get_absolute_url()}?{urlencode({'revision': new.revision.name})}"
    if not base or any(row.same_job for row in report.rows):
        return ""
    query = {"base": base.revision.name, "base_branch": base.branch.name, "nearest": "true"}
    query |= {"new": new.revision.name, "new_branch": new.branch.name}
    return f"{settings.SITE_URL}{reverse('compare', args=[new.branch.project.name])}?{urlencode(query)}"


def render_markdown(report: Report, url: str) -> str:
    """However many benchmarks there are and however long their names, it fits in a comment."""
    head = [f"### Sheriff: {wording.headline(report)}", f"**{wording.tally(report)}.** {wording.basis(report, code)}"]
    if doubts := wording.doubts(report):
        head.append("\n".join(f"- {doubt}" for doubt in doubts))
    foot = wording.method(report) + (f" {link('All results', url)}" if url else "")
    room = ROOM - len("".join([*head, foot]).encode())
    sections = []
    for verdict, title, is_open in SECTIONS:
        if rows := [row for row in report.rows if row.verdict == verdict]:
            table = "\n".join(_table(report, rows, room // 2))  # Half is left for the sections that follow.
            room -= len(table.encode()) + 100
            if is_open or rows[0].is_suspect:
                sections.append(f"#### {title} ({len(rows):,})\n\n{table}")
            else:
                sections.append(f"<details><summary>{title} ({len(rows):,})</summary>\n\n{table}\n\n</details>")
    return "\n\n".join([*head, *sections, foot]) + "\n"


def _table(report: Report, rows: list[Row], room: int) -> Iterator[str]:
    records = []
    for row in rows[:MOST_ROWS]:
        cells = wording.cells(report, row, code)
        names = [cells.name, cells.variant * report.has_variants, code(row.machine) * report.has_machines]
        records.append(cells._asdict() | {"name": " ".join(filter(None, names))})
    columns = [column for column in COLUMNS if any(record[column] for record in records)]
    lines = [[COLUMNS[column] for column in columns], ["---:" if column in NUMBERS else "---" for column in columns]]
    lines += ([cell(record[column]) for column in columns] for record in records)
    shown = -2
    for line in (f"| {' | '.join(cells)} |" for cells in lines):
        if (room := room - len(line.encode()) - 1) < 0 and shown >= 0:
            break
        shown += 1
        yield line
    if shown < len(rows):
        yield f"\nAnd {len(rows) - shown:,} more."
