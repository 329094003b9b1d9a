from alerts.analysis.causes import explain
from tests.support.team import levels


def step(at, missing=(), length=60, size=110, seed=0):
    values = levels((at - 1, 100), (length - at + 1, size), seed=seed)
    return [None if number in missing else value for number, value in enumerate(values, 1)]


def ranges(rows):
    return sorted((row["previous_revision"], row["revision"]) for row in rows)


def test_a_flood_is_one_summary_and_one_action(team, signed_in):
    series = {f"b{n}": step(31, missing=[31] if n % 3 == 0 else [], length=50, seed=n) for n in range(600)}
    team.history(series | {f"faster{n}": step(31, length=50, size=90) for n in range(20)})
    [summary] = team.summaries()
    assert (summary["revision"], summary["regressions"], summary["improvements"]) == ("c31", 600, 20)
    assert len(team.alerts(is_regression=True, limit=2000)) == 600
    assert signed_in.get("/p/web/").text.count("<article") == 1
    signed_in.post("/p/web/summaries/", {"ids": summary["id"], "status": "acknowledged"})
    assert team.alerts(status="untriaged") == []
    assert [action["text"] for action in team.list("actions/") if action["who"] == "sheriff"] == [
        f"acknowledged #{summary['id']}"
    ]


def test_backfill_narrows_the_alert_which_keeps_its_id_and_state(team):
    team.history(step(33, missing=range(31, 41)))
    [before] = team.alerts()
    team.call("patch", f"summaries/{before['summary']}/", {"status": "wontfix"})
    for number in (35, 32, 33):
        team.upload(110 if number >= 33 else 100, f"c{number}")
        [after] = team.alerts()
    assert (after["id"], after["summary"], after["status"]) == (before["id"], before["summary"], "acknowledged")
    assert ranges([after]) == ranges(team.summaries()) == [("c32", "c33")]
    assert team.summaries()[0]["status"] == "wontfix"


def test_alerts_that_backfill_tells_apart_get_a_summary_each(team):
    gap = range(31, 41)
    team.history({"a": step(33, gap), "b": step(38, gap)})
    assert len(team.summaries()) == 1
    team.history({"a": step(33)[30:40], "b": step(38)[30:40]}, first=31)
    assert ranges(team.summaries()) == ranges(team.alerts()) == [("c32", "c33"), ("c37", "c38")]


def test_an_alert_that_moves_onto_another_s_push_joins_its_summary(team):
    team.history({"a": step(33), "b": step(38), "wide": step(38, range(31, 41))})
    team.history({"wide": step(38)[30:40]}, first=31)
    assert sorted((summary["revision"], summary["regressions"]) for summary in team.summaries()) == [
        ("c33", 1),
        ("c38", 2),
    ]


def test_another_build_type_joins_the_same_summary(team):
    team.history(step(33, length=120))
    team.history(step(33, [number for number in range(1, 121) if number % 4], length=120), options="pgo")
    [summary] = team.summaries()
    assert (summary["revision"], summary["regressions"]) == ("c33", 2)


def test_a_wide_alert_keeps_its_suspects_in_a_narrow_summary(team):
    team.history({"narrow": step(33), "wide": step(32, [31, 32, 33])})
    suspects = team.list(f"summaries/{team.summaries()[0]['id']}/commits/")
    assert [commit["revision"] for commit in suspects] == ["c33", "c34", "c32", "c31"]


def test_when_most_of_a_job_moves_it_may_be_the_machine(team):
    team.history({f"io{n}": step(31) if n < 7 else step(51) for n in range(8)}, suite="disk")
    team.history({f"cpu{n}": step(41) if n < 5 else levels((60, 100)) for n in range(20)}, suite="cpu")
    suspect = {summary["revision"]: summary["suspect_job"] for summary in team.summaries()}
    assert "7 of the 8 series of the job disk" in suspect.pop("c31")
    assert suspect == {"c41": "", "c51": ""}


def test_a_slow_worker_joins_a_summary_that_ends_at_a_commit_newer_than_its_batch(team, monkeypatch):
    def overtaken(branch, findings):
        monkeypatch.undo()
        explain(branch, findings)
        team.history({"rare": [*levels((30, 100)), *[None] * 25, *levels((10, 110))]})

    monkeypatch.setattr("alerts.analysis.batches.explain", overtaken)
    team.history(levels((40, 100), (10, 110)))
    assert [(summary["revision"], summary["regressions"]) for summary in team.summaries()] == [("c41", 2)]
