import json
import re

import pytest

from tests.docs.manual import Block
from tests.support.commands import invoke
from tests.support.files import history_csv
from tests.support.team import levels


@pytest.fixture
def history(tmp_path):
    series = {"parse": levels((103, 100), (97, 110)), "flat": levels((200, 5))}
    (tmp_path / "history.csv").write_text(history_csv(series))
    return tmp_path / "history.csv"


def scores(*arguments, **environment):
    return {
        row["strategy"]: row
        for row in json.loads(invoke("backtest", *arguments, "--json", status=0, **environment).stdout)
    }


def test_the_strategy_in_the_docs(history, strategies_module):
    code = Block("scheduling.md", "class Watchful").text
    assert len(code.splitlines()) == 10
    found = scores(history, "--strategies", f"{strategies_module(code)}:STRATEGIES")
    assert list(found) == ["never", "seta", "adaptive", "watchful"]
    assert (found["watchful"]["caught"], found["watchful"]["error_count"]) == (1, 0)
    assert found["watchful"]["runs"] < found["never"]["runs"] / 4 == 100


def test_the_variable_replaces_a_built_in_and_what_it_prints_stays_out_of_the_json(history, strategies_module):
    code = "print('hi')\nclass Odd:\n def should_skip(self, t, push): print(t); return push.index % 2\nA={'seta':Odd()}"
    found = scores(history, "--strategy", "Any(seta)", SHERIFF_STRATEGIES=f"{strategies_module(code)}:A")
    assert list(found) == ["never", "seta", "adaptive", "Any(seta)"]
    assert found["seta"]["runs"] == found["Any(seta)"]["runs"] == 201


def test_the_table_and_the_page(history, tmp_path):
    options = "--minutes", "3", "--minutes", "p*=6", "--html", tmp_path / "out.html"
    lines = invoke("backtest", history, *options, status=0).stdout.splitlines()
    never = dict(zip(*(re.split(r"  +", line) for line in lines[:2]), strict=True))
    assert never.items() >= {"Strategy": "never", "Runs": "400", "Caught": "1", "Missed": "0", "Hours": "30.0"}.items()
    page = (tmp_path / "out.html").read_text()
    assert "<td>adaptive</td>" in page
    assert "Machine hours" in page


def test_changed_files_come_from_git_also_across_commits_without_results(repo, tmp_path):
    commits = [repo.commit("Edit", {path: str(at)}) for at, path in enumerate(["a", "docs/a", "src/a", "docs/a", "b"])]
    del commits[2]
    (file := tmp_path / "h.csv").write_text("revision,benchmark,value\n" + "".join(f"{c[:9]},a,1\n" for c in commits))
    asked = [file, "--only", "--strategy", "skip-unless-changed(src)", "--strategy", "skip-unless-schedules(text)"]
    assert [row["runs"] for row in scores(*asked).values()] == [4, 4]
    assert [row["runs"] for row in scores(*asked, "--repo", repo.path, "--component", "text=docs").values()] == [2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--strategies", "nowhere:ALL"], "No module named 'nowhere'"),
        (["--strategies", "mine"], "write module:OBJECT"),
        (["--strategy", "sata"], "There is no strategy"),
        (["--branch", "dev"], "no branch 'dev'"),
        (["--minutes", "soon"], "number of minutes"),
    ],
)
def test_bad_input_says_why(history, arguments, message):
    assert message in invoke("backtest", history, *arguments, status=2).stderr
