import pytest

from tests.support.queries import queries
from tests.support.team import levels

OWN = """
class Counts:
    asked = 0
    def should_skip(self, task, push):
        self.asked += 1
        return self.asked % 2 == 0

class Broken:
    def should_skip(self, task, push):
        raise KeyError("oops")

ALL = {"counts": Counts(), "broken": Broken(), "seta": "always"}
"""


def reasons(plan):
    return {each["name"]: each["reason"] for each in plan["suites"]}


def test_by_default_every_known_suite_runs(ci):
    ci.measure(1, suite="unit")
    ci.measure(1, suite="load")
    ci.team.upload({"lone": 1.0}, "c1")
    plan = ci.plan(2)
    assert (plan["run"], plan["index"], reasons(plan)["unit"]) == (["load", "lone", "unit"], 1, "it is never skipped")
    assert ci.plan(3, branch="feature")["run"] == plan["run"]
    assert ci.team.call("post", "plan/", {"revision": "c2", "suites": ["new"]})["run"] == ["new"]


def test_suites_follow_their_own_strategy_and_arguments(ci, team):
    team.call("patch", "scheduling/", {"strategy": "skip-unless-changed", "components": {"io": ["src/io"]}})
    team.call("post", "scheduling/suites/", {"name": "unit", "paths": ["src/**/*.c"]})
    team.call("post", "scheduling/suites/", {"name": "disk", "strategy": "skip-unless-schedules", "components": ["io"]})
    assert ci.plan(1)["run"] == ["disk", "unit"]
    assert ci.plan(2, files=["README"])["run"] == []
    assert ci.plan(3, files=["src/io/a.h"])["run"] == ["disk"]
    commit = {"branch": "main", "revision": "c4", "parent": "c3", "files": ["src/a.c"]}
    ci.team.call("post", "revisions/", [commit])
    plan = ci.plan(5, files=["README"])  # One push of two commits.
    assert (plan["run"], plan["index"], reasons(plan)["unit"]) == (["unit"], 3, "src/a.c changed")
    assert reasons(ci.plan(9, files=["README"]))["unit"] == "the changed files are unknown"  # c6 to c8 are missing.


def test_a_pull_request_is_filtered_by_all_its_files_and_never_sampled(ci, team):
    team.call("patch", "scheduling/", {"strategy": "Any(skip-unless-changed(src), every-nth(7))"})
    ci.measure(1)
    pull = {"pull_request": 3, "branch": ""}
    assert ci.plan(2, files=["docs/a"], **pull)["run"] == []
    assert ci.plan(3, files=["src/a"], **pull)["run"] == ["unit"]
    assert ci.plan(4, files=["docs/a"], **pull)["run"] == ["unit"]


def test_a_pull_request_runs_while_its_first_commits_are_unknown(ci, team):
    team.call("patch", "scheduling/", {"strategy": "skip-unless-changed(src)"})
    ci.measure(1)
    plan = ci.plan(3, files=["docs/a"], pull_request=3, branch="")
    assert (plan["run"], reasons(plan)["unit"]) == (["unit"], "the changed files are unknown")


def test_a_result_is_reused_from_another_branch_but_not_from_a_pull_request(ci, team):
    team.call("patch", "scheduling/", {"strategy": "reuse"})
    ci.measure(1, branch="staging")
    ci.measure(1, suite="load", pull_request=8)
    plan = ci.plan(1, suites=["unit", "load"])
    assert (plan["run"], reasons(plan)["unit"]) == (["load"], "reuses this commit's result on staging")


def test_seta_runs_what_has_regressed(ci, team):
    team.call("patch", "scheduling/", {"strategy": "seta"})
    team.history({"a": levels((30, 100), (12, 110))}, suite="hot")
    team.history({"b": levels((42, 100))}, suite="cold")
    assert ci.plan(43, time="2026-01-02T18:30:00Z")["run"] == ["hot"]
    assert ci.plan(44, time="2026-01-02T19:30:00Z")["run"] == ["cold", "hot"]


def test_a_run_that_is_under_way_is_not_asked_for_again(ci, team):
    team.call("patch", "scheduling/", {"strategy": "adaptive(4)"})
    assert [number for number in range(1, 16) if ci.plan(number, suites=["unit"])["run"]] == [1, 2, 3, 4, 5, 6, 10, 14]


def test_a_shadow_records_its_own_course_and_changes_nothing(ci, team):
    team.call("patch", "scheduling/", {"shadows": ["adaptive(4)", "always"]})
    assert ci.follow(levels((8, 100), (4, 110)), backfills=False) == list(range(1, 13))
    recorded = team.list("plans/", shadow="adaptive(4)")
    assert [int(each["revision"][1:]) for each in recorded if each["run"]] == [1, 2, 3, 4, 5, 6, 10, 11, 12]
    assert [each["revision"] for each in recorded[10]["backfill"]] == ["c9", "c8"]
    assert len({each["version"] for each in recorded}) == 1


def test_editing_a_strategy_or_its_arguments_changes_its_version(ci, team, settings, strategies_module):
    for number, code in enumerate([OWN, OWN, OWN.replace("% 2", "% 3")], 1):
        settings.STRATEGIES = f"{strategies_module(code)}:ALL"
        team.call("patch", "scheduling/", {"shadows": ["counts"]})
        ci.plan(number, suites=["unit"])
    team.call("post", "scheduling/suites/", {"name": "unit", "paths": ["src"]})
    ci.plan(4)
    first, same, edited, other_paths = (each["version"] for each in team.list("plans/", shadow="counts"))
    assert first == same != edited != other_paths


def test_the_servers_own_strategies(ci, team, settings, strategies_module):
    settings.STRATEGIES = f"{strategies_module(OWN)}:ALL"
    team.call("patch", "scheduling/", {"strategy": "counts", "shadows": ["counts", "broken"]})
    assert [ci.plan(number, suites=["unit"])["run"] for number in (1, 2, 3)] == [["unit"], [], ["unit"]]
    team.call("patch", "scheduling/", {"strategy": "Any(never, seta)"})
    assert ci.plan(4, suites=["unit"])["run"] == []
    team.call("patch", "scheduling/", {"strategy": "Any(always, broken)"})
    plan = ci.plan(5, suites=["unit"])
    assert (plan["run"], plan["warnings"]) == (["unit"], ["unit runs because the strategy raised KeyError: 'oops'"])
    settings.STRATEGIES = ""
    assert "no strategy 'broken'" in ci.plan(6, suites=["unit"])["warnings"][0]
    settings.STRATEGIES = "no_such_module:ALL"
    assert "Cannot load strategies" in ci.plan(7, expect=400)["error"]


@pytest.mark.parametrize(
    ("method", "path", "body", "message"),
    [
        ("patch", "scheduling/", {"strategy": "os:system"}, "There is no strategy"),
        ("patch", "scheduling/", {"shadows": ["Any(seta"]}, "expected a comma"),
        ("post", "scheduling/suites/", {"name": "unit", "components": ["oi"]}, "no component 'oi'"),
        ("post", "scheduling/suites/", {"name": "unit", "minutes": "nan"}, "minutes"),
        ("post", "scheduling/suites/", {"name": "unit", "paths": ["*.{py"]}, "do not pair"),
        ("patch", "scheduling/", {"components": {"core": ["*.{py"]}}, "do not pair"),
        ("post", "backtests/", {}, "no results"),
    ],
)
def test_bad_settings_are_refused(team, method, path, body, message):
    assert message in team.call(method, path, body, expect=400)["error"]


def test_the_page_keeps_a_globs_braces_whole(signed_in, team):
    globs = ["src/*.{py,{c,h}}", "[{]", "docs"]
    page, typed = "/p/web/scheduling/strategies/", ", ".join(globs)
    assert signed_in.post(page, {"strategy": "never", "components": f"core: {typed}"}).status_code == 303
    assert signed_in.post(page, {"name": "unit", "paths": typed}).status_code == 303
    assert team.call("get", "scheduling/")["components"] == {"core": globs}
    assert team.list("scheduling/suites/")[0]["paths"] == globs


def test_more_suites_take_no_more_queries(ci, team):
    team.call("patch", "scheduling/", {"strategy": "adaptive", "shadows": ["seta", "adaptive(3)"]})

    def cost(suites, number):
        for suite in suites:
            team.history({suite: levels((10, 100))}, suite=suite)
        return queries(ci.plan, number, time="2027-01-01")

    assert cost("a", 11) == cost("bcdef", 12)


def test_a_shadow_learns_of_an_alert_only_when_its_own_runs_could_have_raised_it(ci, team):
    team.call("patch", "scheduling/", {"shadows": ["seta"]})
    ci.follow(levels((13, 100), (20, 110)), backfills=False)
    ran = [int(each["revision"][1:]) for each in team.list("plans/", shadow="seta") if each["run"]]
    assert ran == [1, 6, 11, 16, 21, 26, 31, 32, 33]
