import csv

import pytest

from tests.docs.manual import claim, runs
from tests.docs.terminal import CULPRIT, LENGTH
from tests.support.files import one_result

pytestmark = pytest.mark.slow

UPLOADS = [
    claim("README.md", "sheriff upload"),
    claim("ci.md", "export SHERIFF_URL"),
    claim("sending-results.md", "sheriff upload"),
    claim("sending-results.md", "curl"),
]


@pytest.mark.parametrize("block", UPLOADS, ids=" ".join)
def test_an_upload_gives_the_commit_a_point(block, terminal, web):
    terminal.write("results.json", one_result(12.5))
    terminal.placeholders[r"(?<=TOKEN=)\.\.\."] = terminal.environment["SHERIFF_TOKEN"]
    terminal.run(block.text)
    assert [(point["revision"], point["value"]) for point in web.points()] == [(terminal.commits[-1], 12.5)]


@runs("sending-results.md", "sheriff import")
def test_import_and_export(block, terminal, web, on_the_server):
    terminal.write("history.csv", terminal.history())
    terminal.run(block.text)
    assert [alert["revision"] for alert in web.list("alerts/")] == [terminal.commits[CULPRIT]]
    rows = list(csv.DictReader((terminal.folder / "everything.csv").read_text().splitlines()))
    assert [row["revision"] for row in rows if row["value"]] == terminal.commits
    assert len(web.points()) == LENGTH


@runs("api.md", "curl")
def test_listing_alerts(block, terminal, web):
    terminal.report_to(web)
    assert f'"revision":"{terminal.commits[CULPRIT]}"' in terminal.run(block.text)


@runs("bugs.md", "curl")
def test_cutting_a_release(block, terminal, web):
    terminal.report_to(web)
    terminal.placeholders["9fceb02"] = terminal.commits[-1][:7]
    terminal.run(block.text, SHERIFF_TOKEN=web.token)
    [release] = web.list("releases/")
    assert (release["name"], release["revision"]) == ("1.4", terminal.commits[-1])
    assert len(web.call("GET", f"releases/{release['id']}/")["regressions"]) == 1


@runs("pull-requests.md", "sheriff upload")
@pytest.mark.parametrize(("level", "status"), [("150", 0), ("200", 1)])
def test_check(block, terminal, web, level, status):
    terminal.report_to(web)
    terminal.repo.git("switch", "--create", "feature")
    terminal.repo.commit("Add a feature", {"level": level})
    terminal.run("./bench > results.json")
    printed = terminal.run(block.text, status)
    assert terminal.commits[-1][:7] in printed
    assert ("+33." in printed) == bool(status)
