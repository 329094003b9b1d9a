import click
from markdown_it import MarkdownIt

from abtests.experiments.analysis import analyse
from abtests.experiments.model import Case, Experiment, Run
from abtests.reports.dashboard import render_dashboard
from abtests.reports.markdown import render_markdown
from abtests.reports.terminal import render_terminal
from tests.abtests.reports.samples import HOSTILE, experiment
from tests.support.commands import invoke


def test_the_table_says_what_inconclusive_could_hide():
    text = click.unstyle(render_terminal(analyse(experiment())))
    noisy = next(line for line in text.splitlines() if line.startswith("noisy"))
    assert "could hide 18.6% worse; about 571 pairs would settle it" in noisy
    assert "2 worse, 2 inconclusive. The inconclusive could hide up to 18.6% worse." in text
    assert "The null arm differs from the baseline in none of 2." in text
    assert "Gate regression: FAIL" in text


def test_names_cannot_drive_the_terminal():
    text = render_terminal(analyse(experiment(HOSTILE)))
    assert "\x1b[2J" not in text
    assert "[red]$$x$$ \\x1b[2J\\n" in text


def test_names_stay_text_in_markdown():
    plain, hostile = (
        MarkdownIt().enable("table").render(render_markdown(analyse(experiment(name)))) for name in ("sort", HOSTILE)
    )
    assert hostile.count("<") == plain.count("<")
    assert "a|b *c* [red]" in hostile


def test_markdown_and_dashboard_go_where_asked(tmp_path):
    (tmp_path / "experiment.json").write_bytes(experiment().to_json())
    printed = invoke("ab", "analyze", tmp_path, "--markdown").stdout
    invoke("ab", "analyze", tmp_path, "--markdown", tmp_path / "a/report.md", "--html", tmp_path / "page.html")
    assert printed.startswith("## sort")
    assert (tmp_path / "a" / "report.md").read_text().strip() == printed.strip()
    assert "Probability heat map" in (tmp_path / "page.html").read_text()


def test_a_dashboard_with_no_usable_pair_says_why():
    runs = Run("baseline", "1", Case("sort"), 1.0), Run("b", "1", Case("sort"), None, "timed out")
    assert "because b timed out" in render_dashboard(analyse(Experiment("empty", runs)))
