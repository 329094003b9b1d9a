import io

from alerts.models import Alert
from ingest.exporting import export_csv
from ingest.formats import read
from ingest.formats.table import Table
from ingest.importing import import_table
from ingest.parameters import Parameters
from ingest.projects import create_project
from tests.support.files import history_csv, perfherder
from tests.support.team import Team, levels


def load(project, text, **parameters):
    return import_table(project, Table.from_report(read(text.encode())), Parameters(**parameters)).stored


def exported(project):
    export_csv(project, out := io.StringIO())
    return out.getvalue()


def history(*rows):
    return "revision,benchmark,value,unit\n" + "".join(f"{revision},parse,{value},ms\n" for revision, value in rows)


def test_a_repeat_stores_nothing_and_a_longer_file_only_its_news(team):
    rows = [("c1", 1), ("c2", 2), ("c2", 2)]
    assert load(team.project, history(*rows)) == 3
    assert load(team.project, history(*rows)) == 0
    assert load(team.project, history(*rows, ("c2", 2), ("c3", 3))) == 2
    assert team.points() == [*rows, ("c2", 2), ("c3", 3)]


def test_series_that_fall_in_different_transactions_are_all_stored(team, monkeypatch):
    monkeypatch.setattr("ingest.importing.POINTS_PER_TRANSACTION", 3)
    assert load(team.project, "commit,a,b,c\nc1,1,2,3\nc2,4,5,6\nc2,7,8,9\n") == 9
    assert team.points("c") == [("c1", 3), ("c2", 6), ("c2", 9)]


def test_an_undated_past_goes_before_the_commits_that_it_leads_to(team):
    team.upload(3, "c3")
    load(team.project, history(("c1", 1), ("c2", 2), ("c3", 3)))
    assert team.points() == [("c1", 1), ("c2", 2), ("c3", 3)]


def test_changes_in_imported_results_are_historical_and_later_ones_are_not(team):
    load(team.project, history_csv(levels((30, 100), (30, 110))))
    team.history(levels((15, 125)), first=61)
    assert list(Alert.objects.order_by("revision_id").values_list("historical", flat=True)) == [True, False]


def test_export_then_import_loses_nothing(team):
    subtest = {"name": "=cmd|x", "value": 0.1 + 0.2, "replicates": [1e-9, 3], "unit": "score", "lowerIsBetter": False}
    suite = {"name": "tp", "value": 5, "extraOptions": ["pgo"], "alertThreshold": 5, "subtests": [subtest]}
    team.history(levels((3, 100), (2, 120)))
    team.history([7, None, 8], first=4, prefix="d", parent="c3", platform="'mac")
    team.send(perfherder(suite), revision="d6", suite="+job", run="7", machine="M1", job_url="https://ci.example/7")
    team.upload(9, "p1", pull_request=3, parent="d6")
    team.call("post", "revisions/", [{"branch": "main", "revision": "d5", "message": "-a\n\nb", "files": ["x,y"]}])
    series = team.list("series/")[0]["id"]
    team.call(
        "patch", f"series/{series}/points/{team.list(f'series/{series}/points/')[0]['run']}/", {"excluded": "@hot"}
    )
    text = exported(team.project)
    copy = Team(create_project("copy"))
    load(copy.project, text)
    assert exported(copy.project) == text
    assert all(cell in text for cell in ("0.30000000000000004", "'+job", "''mac", "'@hot", "x,y", "pull/3", "c5"))
    assert copy.list("revisions/", branch="main") == team.list("revisions/", branch="main")
    assert load(team.project, text) == 0


def test_a_reset_survives_export_and_import(team):
    team.history([1, 2, 3])
    team.call("post", "branches/", {"name": "main", "head": "c2"})
    copy = Team(create_project("copy"))
    load(copy.project, exported(team.project))
    assert copy.points() == team.points() == [("c1", 1), ("c2", 2)]


def test_the_end_of_a_markdown_block_is_no_commit(team):
    team.send("```csv\nrevision,benchmark,value\nc1,parse,9\n```\n")
    assert [commit["revision"] for commit in team.list("revisions/", branch="main")] == ["c1"]
