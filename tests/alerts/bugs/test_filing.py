import shlex

import pytest
from markdown_it import MarkdownIt

from alerts.bugs import similar
from ingest.models import Series
from ingest.projects import create_project
from tests.support.desk import comments, file_bug, regression, summary, three_summaries, undo_last
from tests.support.queries import queries
from tests.support.team import Team, levels


def test_a_bug_has_the_table_range_graph_and_rerun_command(team, settings):
    settings.SITE_URL = "https://perf.example.com"
    id = regression(team)
    bug = team.call("post", "bugs/", {"ids": [id]}, expect=201)
    assert bug["title"].endswith("% regression in parse on main at c31")
    assert (bug["tracker"], bug["status"], bug["number"]) == ("builtin", "open", bug["id"])
    for part in ("| `parse` |", "`c30..c31`", "(https://perf.example.com/p/web/graph/?series=", "- `c31`"):
        assert part in bug["description"]
    assert "\nsheriff bisect --repo . --good c30 --bad c31 --benchmark parse -- COMMAND\n" in bug["description"]
    assert summary(team, id)["status"] == "investigating"
    assert summary(team, id)["bug"]["url"] == f"https://perf.example.com/p/web/bugs/{bug['id']}/"
    assert "Rerun |" not in bug["description"]
    assert comments(team, bug) == []


def test_asking_again_gives_the_same_bug_even_after_an_undo(team):
    id = regression(team)
    bug = file_bug(team, id)
    assert team.call("post", "bugs/", {"ids": [id]}, expect=200)["id"] == bug["id"]
    undo_last(team)
    assert (summary(team, id)["status"], summary(team, id)["bug"]) == ("untriaged", None)
    assert file_bug(team, id)["id"] == bug["id"]
    assert len(team.list("bugs/")) == 1


def test_a_verdict_that_came_first_stops_the_filing(team, signed_in):
    id = regression(team)
    team.call("patch", f"summaries/{id}/", {"status": "invalid"})
    page = signed_in.post("/p/web/bugs/file/", {"ids": id, "seen": f"{id}:999999"}, follow=True)
    assert f"Someone has just marked #{id} invalid" in page.text
    assert team.list("bugs/") == []


HOSTILE = [
    "@octocat @acme/all #12 GH-3",
    "[x](https://evil.example) ![i](http://evil.example/i) www.evil.example",
    "`` ` ``` <img src=x onerror=alert(1)> | b \\| c",
    "'; rm -rf $(pwd) \"",
    "a\n```\n# @heading\x1b[31m",
]


@pytest.mark.parametrize("text", HOSTILE)
def test_names_and_messages_stay_text(team, project, signed_in, text):
    id = regression(team)
    Series.objects.update(name=text, platform=text)
    project.branches.update(name=text)
    project.revisions.filter(name="c31").update(message=text, author=text)
    bug = file_bug(team, id)

    blocks = MarkdownIt().enable("table").parse(bug["description"])
    inline = [token for block in blocks for token in block.children or ()]
    prose = "".join(token.content for token in inline if token.type == "text")
    assert not any(sign in prose for sign in ("@", "#", "evil", "img", "pwd"))
    assert {token.type for token in inline} == {"text", "code_inline", "link_open", "link_close"}
    assert all(t.attrs["href"].startswith("http://127.0.0.1:8000/") for t in inline if t.type == "link_open")
    [command] = [block.content for block in blocks if block.type == "fence"]
    assert shlex.split(command)[-3:] == [text.replace("\n", "\\n").replace("\x1b", "\\x1b"), "--", "COMMAND"]
    assert bug["title"].replace("\u2060", "").isprintable()
    assert not any(live in bug["title"] for live in ("@o", "@h", "://", "www.e"))
    assert "<img src=x" not in signed_in.get(f"/p/web/bugs/{bug['id']}/").text


def test_open_bugs_for_the_same_tests_are_offered_and_can_be_linked(team):
    first, second, unrelated = three_summaries(team)
    bug = file_bug(team, first)
    assert [each["id"] for each in team.list(f"summaries/{second}/similar-bugs/")] == [bug["id"]]
    assert team.list(f"summaries/{unrelated}/similar-bugs/") == []

    team.call("put", f"summaries/{second}/bug/", {"bug": bug["url"]})
    assert summary(team, second)["status"] == "investigating"
    [linked] = comments(team, bug)
    assert f"now tracks [summary {second}]" in linked and "`c40..c41`" in linked

    team.call("delete", f"summaries/{second}/bug/")
    assert "no longer tracks" in comments(team, bug)[-1]
    team.call("patch", f"bugs/{bug['id']}/", {"resolution": "fixed"})
    assert team.list(f"summaries/{second}/similar-bugs/") == []


def test_a_flood_is_offered_the_bugs_of_its_leading_tests(team, monkeypatch):
    sizes = {"a": 200, "b": 180, "c": 160, "d": 140}
    earlier = {"a": 15, "b": 0, "c": 0, "d": 30}
    team.history({name: levels((at, 80), (45 - at, 100), (15, sizes[name])) for name, at in earlier.items()})
    flood, *others = sorted(team.summaries(), key=lambda each: each["revision"], reverse=True)
    of_d, of_a = (file_bug(team, each["id"])["id"] for each in others)

    def offered():
        return [each["id"] for each in team.list(f"summaries/{flood['id']}/similar-bugs/")]

    assert offered() == [of_a, of_d]
    monkeypatch.setattr(similar, "FLOOD", 3)
    assert offered() == [of_a]


@pytest.mark.parametrize("reference", ["999", "soon", "https://elsewhere.example/issues/1", "9" * 30])
def test_linking_a_bug_that_does_not_exist_says_so(team, reference):
    assert team.call("put", f"summaries/{regression(team)}/bug/", {"bug": reference}, expect=400)["field"] == "bug"


def test_only_a_sheriff_of_the_project_changes_bugs(team, project):
    id = regression(team)
    Team(project, "upload").call("post", "bugs/", {"ids": [id]}, expect=403)
    bug, stranger = file_bug(team, id), Team(create_project("other"))
    stranger.call("patch", f"bugs/{bug['id']}/", {"resolution": "fixed"}, expect=404)
    stranger.call("put", f"summaries/{regression(stranger)}/bug/", {"bug_id": bug["id"]}, expect=400)


def test_the_inbox_takes_no_more_queries_with_more_bugs(team, signed_in):
    team.history({"parse": levels(*((12, 100 * 1.2**step) for step in range(9)))})
    ids = [each["id"] for each in team.summaries()]
    file_bug(team, ids[0])
    few = queries(signed_in.get, "/p/web/?state=all")
    for id in ids[1:5]:
        file_bug(team, id)
    assert queries(signed_in.get, "/p/web/?state=all") <= few <= 30
    assert signed_in.get("/p/web/?state=all").text.count("Open for the same test") == 2 * len(ids[5:]) > 0
