"""The report for a terminal. Laid out here, as rich takes about a second per thousand rows."""

import click

from abtests.experiments.analysis import Analysis
from abtests.reports import wording
from ingest.formats.display import visible

COLOURS = {
    "worse": "red",
    "better": "green",
    "inconclusive": "yellow",
    "FAIL": "red",
    "PASS": "green",
    "CANNOT TELL": "yellow",
}


def render_terminal(analysis: Analysis) -> str:
    """With colours, which `click.echo` drops when the output is no terminal. Warnings are not included."""
    lines = [click.style(visible(analysis.title), bold=True), wording.method(analysis)]
    lines += [visible(f"{arm}: {about}") for arm, about in analysis.arms.items()]
    lines += ["", *_table(wording.results_table(analysis)), "", wording.tally(analysis)]
    for gate in analysis.gates:
        outcome = wording.outcome(gate)
        lines.append(f"Gate {visible(gate.name)}: {click.style(outcome, fg=COLOURS[outcome], bold=True)}")
        lines += [f"  {visible(reason)}" for reason in wording.reasons(gate)]
    return "\n".join(lines)


def _table(table: wording.Table) -> list[str]:
    if not table.rows:
        return []
    columns = []
    for heading, numeric, cells in zip(table.headings, table.numeric, zip(*table.rows, strict=True), strict=True):
        texts = [heading, *map(visible, cells)]
        width = 0 if heading == table.headings[-1] else max(map(len, texts))
        padded = [text.rjust(width) if numeric else text.ljust(width) for text in texts]
        if heading == "Verdict":
            styled = {text: click.style(text, fg=COLOURS.get(text.strip())) for text in set(padded)}
            padded = [styled[text] for text in padded]
        columns.append([click.style(padded[0], bold=True), *padded[1:]])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
