import json

from tests.support.experiments import pairs_csv
from tests.support.team import levels


def test_ab_upload_shows_what_ab_analyze_does(run, team, tmp_path):
    team.history(levels((30, 100), (15, 120)))
    [alert] = team.alerts()
    (pairs := tmp_path / "pairs.csv").write_text(pairs_csv())
    done = run("ab", "upload", pairs, "--alert", alert["id"])
    [stored] = team.list("experiments/", alert=alert["id"])
    assert done.exit_code == 0 and stored["url"] in done.stdout
    local = json.loads(run("ab", "analyze", pairs, "--json").stdout)
    shown = team.call("get", f"experiments/{stored['id']}/")
    assert {key: shown[key] for key in local} == local
    assert json.loads(run("ab", "upload", pairs, "--json").stdout)["id"] == stored["id"]
    assert "there is no alert #999" in run("ab", "upload", pairs, "--alert", 999).stderr
    (tmp_path / "out").mkdir()
    assert "has neither experiment.json" in run("ab", "upload", tmp_path / "out").stderr
