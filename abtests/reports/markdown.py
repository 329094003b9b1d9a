"""The report as GitHub's Markdown, for a job summary or a comment."""

import re
from collections.abc import Iterable

from abtests.experiments.analysis import Analysis
from abtests.reports import wording
from alerts.markup import inert

# An underscore within a word is not markup, and benchmark names are full of them.
MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
LONGEST_TEXT = 10_000
USERS_COLUMNS = {"Arm", "Benchmark", "Metric", "Baseline", "New"}


def render_markdown(analysis: Analysis) -> str:
    table = wording.results_table(analysis)
    lines = [f"## {escape(analysis.title)}", "", f"**{wording.tally(analysis)}** {wording.method(analysis)}", ""]
    if analysis.arms:
        lines += [*(f"- {escape(arm)}: {escape(about)}" for arm, about in analysis.arms.items()), ""]
    if table.rows:
        lines += [_row(table.headings), _row("---:" if numeric else "---" for numeric in table.numeric)]
        is_users = [heading in USERS_COLUMNS for heading in table.headings]
        for row in table.rows:
            lines.append(_row(escape(cell) if users else cell for cell, users in zip(row, is_users, strict=True)))
    lines += ["", "| Gate | Outcome | Reasons |", "| --- | --- | --- |"]
    for gate in analysis.gates:
        reasons = "; ".join(map(escape, wording.reasons(gate)))
        lines.append(_row([escape(gate.name), f"**{wording.outcome(gate)}**", reasons]))
    if analysis.warnings:
        lines += ["", "### Warnings", "", *(f"- {escape(warning)}" for warning in analysis.warnings)]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", inert(text, LONGEST_TEXT)).translate(ENTITIES)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
