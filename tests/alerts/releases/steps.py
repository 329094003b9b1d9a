def cut(team, name, revision, branch=None, expect=201):
    wishes = {"name": name, "branch": branch or f"release/{name}", "revision": revision}
    return team.call("post", "releases/", wishes, expect=expect)


def summary_at(team, revision):
    return next(alert["summary"] for alert in team.alerts() if alert["revision"] == revision)


def regressions(team, release):
    """By the revision of each one's summary."""
    places = {summary["id"]: summary["revision"] for summary in team.summaries()}
    return {places[each["summary"]]: each for each in team.call("get", f"releases/{release['id']}/")["regressions"]}


def states(team, release):
    return {revision: each["state"] for revision, each in regressions(team, release).items()}


def dependencies(team, release):
    return set(team.call("get", f"bugs/{release['bug']['id']}/")["depends_on"])
