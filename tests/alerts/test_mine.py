from tests.support.desk import three_summaries


def test_mine_has_what_is_assigned_filed_or_suspected(team, project, sheriff, signed_in, administrator):
    assigned, filed, suspected = three_summaries(team)
    assert team.list("mine/", user="sheriff") == []
    team.call("patch", f"summaries/{assigned}/", {"assignee": "sheriff"})
    signed_in.post("/p/web/bugs/file/", {"ids": filed})
    sheriff.first_name, sheriff.last_name = "Test", "Author"
    sheriff.save()
    project.revisions.filter(name="c51").update(author="Test Author")
    assert {each["id"] for each in team.list("mine/", user="sheriff")} == {assigned, filed, suspected}

    team.call("patch", f"summaries/{assigned}/", {"status": "fixed"})
    team.call("patch", f"summaries/{suspected}/", {"assignee": "admin"})
    assert [row.summary.id for row in signed_in.get("/p/web/mine/").context["rows"]] == [filed]
    assert [each["id"] for each in administrator.list("mine/")] == [suspected]
