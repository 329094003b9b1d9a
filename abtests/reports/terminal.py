"""The report for a terminal. Laid out here, as rich takes about a second per thousand rows."""

import click

from abtests.experiments.analysis import Analysis
from abtests.reports import wording
from ingest.display import padded, side_by_side, visible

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
        title, *texts = padded([heading, *cells], numeric)
        if heading == table.headings[-1]:  # Blanks inside a style could not be stripped.
            title, texts = heading, list(map(str.rstrip, texts))
        if heading == "Verdict":
            styled = {text: click.style(text, fg=COLOURS.get(text.strip())) for text in set(texts)}
            texts = [styled[text] for text in texts]
        columns.append([click.style(title, bold=True), *texts])
    return [side_by_side(columns)]
