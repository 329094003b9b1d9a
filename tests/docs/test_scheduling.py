import pytest

from tests.docs.administrator import Administrator
from tests.docs.manual import Block, runs
from tests.docs.terminal import CULPRIT
from tests.support.service import SETUP_LINK

pytestmark = pytest.mark.slow


@runs("scheduling.md", "sheriff backtest history.csv --minutes")
def test_backtest_and_plan(block, terminal, web):
    terminal.write("history.csv", terminal.history())
    terminal.report_to(web, suite="unit")
    terminal.repo.commit()
    table, plan = map(terminal.run, block.lines)
    assert all(strategy in table for strategy in ("never", "seta", "adaptive"))
    assert "adaptive" in (terminal.folder / "backtest.html").read_text()
    assert plan == "unit\n"


@runs("scheduling.md", "sheriff backtest history.csv --strategies")
def test_a_strategy_of_ones_own(block, terminal):
    terminal.write("mine.py", Block("scheduling.md", "class Watchful").text)
    terminal.write("history.csv", terminal.history())
    backtest, serve = block.lines
    assert "watchful" in terminal.run(backtest)
    with terminal.serving(serve, SETUP_LINK) as (_, link):
        assert "watchful" in Administrator(link[0]).create_project("web").get("scheduling/strategies/").text


@runs("scheduling.md", "suites=")
def test_ci_runs_what_is_planned_and_fails_with_its_benchmark(block, terminal, web):
    web.call("POST", "scheduling/suites/", {"name": "load", "strategy": "always"})
    terminal.run(block.text)
    assert [series["suite"] for series in web.list("series/")] == ["unit"]
    assert {suite["name"]: suite["reported_minutes"] for suite in web.list("scheduling/suites/")}["load"] == 25

    terminal.repo.commit("Break one suite", {"bench": '#!/bin/sh\n[ "$1" = load ] || exit 7'})
    terminal.run(block.text, status=7, SHERIFF_TOKEN="")  # Without a plan, both are to run.


@runs("scheduling.md", "pushed=")
def test_the_backfill_loop_finds_the_commit(block, terminal, web):
    web.call("PATCH", "scheduling/", {"strategy": "adaptive(8)"})
    header, *rows = terminal.history().splitlines()
    for parent, commit, row in zip(["", *terminal.commits], terminal.commits, rows, strict=False):
        push = {"branch": "main", "revision": commit, "parent": parent}
        if web.call("POST", "plan/", push | {"suites": ["unit"]})["run"]:
            web.upload(f"{header}\n{row}", suite="unit", **push)
    culprit_and_parent = terminal.commits[CULPRIT - 1 : CULPRIT + 1]
    assert terminal.commits[CULPRIT] not in [point["revision"] for point in web.points()]
    terminal.run(block.text)
    [alert] = web.alerts()
    assert [alert["previous_revision"], alert["revision"]] == culprit_and_parent
    assert terminal.repo.git("rev-parse", "HEAD") == terminal.commits[-1]
