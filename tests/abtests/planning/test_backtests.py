from abtests.planning.backtests import replay_owed
from tests.support.team import levels


def scores(comparison):
    return {each["strategy"].partition(" (")[0]: each for each in comparison["scores"]}


def test_a_projects_history_and_its_shadows_are_replayed_in_the_background(ci, team, signed_in):
    values = levels((30, 100), (40, 110), (20, 120))
    team.history({"unit-time": values[:60], "other": levels((60, 5))}, suite="unit")
    team.call("patch", "scheduling/", {"shadows": ["every-nth(2)"]})
    team.call("post", "scheduling/suites/", {"name": "unit", "strategy": "Not(always)"})
    for number in range(61, 91):
        ci.plan(number, time=None, minutes={"unit": 30})
        ci.measure(number, values[number - 1])
    asked = team.call("post", "backtests/", {"strategies": ["always"]}, expect=202)
    assert (asked["state"], asked["comparisons"]) == ("waiting", [])
    assert "is waiting" in signed_in.get("/p/web/scheduling/").text

    replay_owed()
    done = team.call("get", f"backtests/{asked['id']}/")
    assert done["state"] == "done", done
    whole, lately = map(scores, done["comparisons"])
    assert list(whole) == ["never", "seta", "adaptive", "every-nth(2)", "always", "current settings"]
    assert [whole["never"][key] for key in ("runs", "hours", "regressions", "caught")] == [90, 45, 2, 2]
    assert (whole["always"]["caught"], whole["current settings"]["runs"]) == (0, 90)
    assert [lately["never"][key] for key in ("runs", "regressions")] == [30, 1]
    assert [lately["shadow every-nth(2)"][key] for key in ("runs", "backfill_runs", "caught")] == [16, 1, 1]
    page = signed_in.get("/p/web/scheduling/").text
    assert "Since the shadows began" in page
    assert "shadow every-nth(2)" in page


def test_a_strategy_that_crashes_fails_only_its_back_test(team, settings, strategies_module):
    code = "import os\nclass Dies:\n def should_skip(self, task, push): os._exit(7)\nALL = {'dies': Dies()}"
    settings.STRATEGIES = f"{strategies_module(code)}:ALL"
    team.history(levels((5, 100)))
    team.call("post", "backtests/", {}, expect=202)
    team.call("post", "backtests/", {}, expect=202)
    replay_owed()
    [failed] = team.list("backtests/")
    assert (failed["state"], "status 7" in failed["error"]) == ("failed", True)
