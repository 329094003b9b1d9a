import json

import pytest

from tests.support.commands import invoke

# Prints each cost in the file `costs`, with a jitter of about 1% that depends only on the number of the run.
BENCHMARK = r"""
test -e broken && exit "$(cat broken)"
echo "$SHERIFF_BENCHMARKS" >> "$1"
echo benchmark,value,unit
awk -v turn="$(wc -l < "$1")" '{ print $1 "," $2 * (1 + 0.015 * sin(turn * turn + NR)) ",ms" }' costs
"""


@pytest.fixture
def repo(repo, tmp_path):
    repo.good = repo.commit("Start", {"bench.sh": BENCHMARK, "costs": "parse 100\n"})
    repo.calls = tmp_path / "calls"
    return repo


def bisect(repo, *options, command=None, status=0):
    arguments = "--repo", repo.path, "--good", repo.good, *options, "--", *(command or ["sh", "bench.sh", repo.calls])
    return invoke("bisect", *arguments, status=status, SHERIFF_DATA_DIR=str(repo.path.with_name("data")))


def answer(repo, *options, **more):
    return json.loads(bisect(repo, "--json", *options, **more).stdout)


def slow_down(repo, cost=110):
    return repo.commit("Slow \x1b[2Jdown", {"costs": f"parse {cost}\n"})


def test_names_the_culprit_and_leaves_the_working_tree_alone(repo):
    repo.history(6, "a")
    culprit = slow_down(repo)
    repo.history(5, "b")
    (repo.path / "costs").write_text("parse 5\n")
    before = [repo.git(*arguments) for arguments in (["status"], ["reflog"], ["show-ref"])]
    found = answer(repo)
    assert (found["culprit"], found["verdict"]) == (culprit, "culprit")
    assert found["confidence"] >= 0.99
    assert found["runs"] == len(repo.calls.read_text().splitlines()) < 40
    assert found["steps"][0]["percent"] == pytest.approx(10, abs=2)
    assert [repo.git(*arguments) for arguments in (["status"], ["reflog"], ["show-ref"])] == before
    assert f"{culprit} Slow \\x1b[2Jdown (Tëst Author)" in bisect(repo).stdout


def test_no_difference(repo):
    repo.history(4)
    found = answer(repo)
    assert (found["culprit"], found["verdict"]) == (None, "no difference")


def test_several_culprits(repo):
    first = slow_down(repo)
    repo.history(5)
    second = slow_down(repo, 150)
    found = answer(repo)
    assert (found["culprit"], [step["commits"] for step in found["steps"]]) == (second, [[first], [second]])


def test_a_merge_is_blamed_as_a_whole_and_can_then_be_searched(repo):
    repo.git("switch", "-c", "topic")
    repo.history(2, "t")
    culprit = slow_down(repo)
    repo.history(2, "u")
    repo.git("switch", "main")
    repo.history(3, "a")
    merge = repo.merge("topic")
    repo.history(3, "b")
    output = bisect(repo).stdout
    assert f"{merge} Merge" in output
    assert f"--bad {repo.git('rev-parse', 'topic')[:12]}" in output
    assert answer(repo, "--bad", "topic")["culprit"] == culprit


@pytest.mark.parametrize(("status", "options"), [("125", []), ("1", []), ("0", ["--build", "test ! -e broken"])])
def test_a_culprit_among_broken_commits_is_a_range(repo, status, options):
    repo.history(2)
    broken = [repo.commit("Break", {"broken": status}), slow_down(repo)]
    repo.git("rm", "broken")
    mended = repo.commit("Mend")
    found = answer(repo, *options)
    assert (found["verdict"], found["steps"][0]["commits"]) == ("range", [*broken, mended])
    assert [entry["commit"] for entry in found["skipped"]] == broken
    assert found["confidence"] == pytest.approx(1 / 3, abs=0.01)


def test_follows_the_named_benchmark_or_else_the_regression(repo):
    repo.good = repo.commit("Three", {"costs": "load 100\nparse 100\nsave 100\n"})
    faster = repo.commit("Faster", {"costs": "load 50\nparse 100\nsave 100\n"})
    slower = repo.commit("Slower", {"costs": "load 50\nparse 120\nsave 100\n"})
    assert answer(repo)["culprit"] == slower
    assert repo.calls.read_text().splitlines()[-1] == "parse"
    assert answer(repo, "--benchmark", "load")["culprit"] == faster
    assert "They both report: load, parse, save" in bisect(repo, "--benchmark", "lode", status=2).stderr


def test_wall_time(repo):
    repo.good = repo.commit("Quick", {"pause": "0"})
    culprit = repo.commit("Slow", {"pause": "0.1"})
    repo.history(2)
    assert answer(repo, "--wall-time", command=["sleep $(cat pause)"])["culprit"] == culprit


@pytest.mark.parametrize(
    ("options", "command", "status", "message"),
    [
        (["--bad=--all"], None, 2, "no commit named '--all'"),
        (["--bad", "HEAD~2"], None, 2, "same commit"),
        (["--good", "HEAD", "--bad", "HEAD~1"], None, 2, "Swap them"),
        ([], ["echo No compiler >&2; exit 1"], 2, "No compiler"),
        ([], ["./missing"], 2, "Cannot run ./missing"),
        ([], ["echo", "Hello"], 2, "gave no results"),
        ([], ["exit 125"], 3, "asked to be skipped"),
    ],
)
def test_says_why_it_cannot_search(repo, options, command, status, message):
    repo.history(2)
    result = bisect(repo, "--json", *options, command=command, status=status)
    assert result.stdout == ""
    assert message in result.stderr
