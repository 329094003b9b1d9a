import socket

import pytest

from abtests.models import Rerun
from alerts.models import Tracker
from ingest.encryption import Secret
from ingest.members import invite
from ingest.projects import create_project
from tests.security.planted import ADDRESS, CONTENT, CREDENTIAL, SETTING
from tests.support.team import Team, levels


@pytest.fixture
def no_network(monkeypatch):
    """Whatever address a request names, this process calls nobody."""

    def refuse(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Tests look up no names")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture
def furnished(django_db_reset_sequences, no_network, django_user_model):
    """A team whose project has one of everything, each with the id 1."""
    project = create_project("web")
    team = Team(project, "administrator")
    user = django_user_model.objects.create_user("owner", ADDRESS)
    project.memberships.create(user=user, role="administrator")
    invite(project, "owner", "viewer", SETTING)

    team.history({CONTENT: levels((30, 100), (10, 120))}, suite="unit")
    commit = {"branch": "main", "revision": "c31", "author": f"Owner <{ADDRESS}>", "message": f"{CONTENT}\n\n{ADDRESS}"}
    team.call("post", "revisions/", [commit])
    team.call("post", "branches/", {"name": f"{SETTING}/*"})
    team.call("post", "notes/", {"revision": "c31", "text": f"{CONTENT}: ask {ADDRESS}"})
    team.call("post", "rules/", {"name": CONTENT, "amount": 3})
    team.call("post", "bugs/", {"ids": [1]})
    team.call("post", "bugs/1/comments/", {"text": f"{CONTENT}: ask {ADDRESS}"})
    team.call("post", "releases/", {"name": CONTENT, "branch": "main", "revision": "c35"})
    hook = f"json://127.0.0.1/{CREDENTIAL}"
    team.call("post", "subscriptions/", {"name": "hook", "url": hook, "test": SETTING})
    team.call("post", "subscriptions/1/test/", expect=(200, 201, 202))
    Tracker.objects.create(
        project=project, is_current=False, kind="bugzilla", url="http://127.0.0.1", product=SETTING,
        key=Secret.of(CREDENTIAL),
    )  # fmt: skip
    suite = project.suites.create(
        name="unit", command=SETTING, place="webhook", webhook_url=Secret.of(hook), token=Secret.of(CREDENTIAL)
    )
    rerun = Rerun.objects.create(
        project=project, suite=suite, suite_name="unit", branch=project.branches.get(name="main"), kind="retrigger",
        line=["c30", "c31"], is_traced=True, repeats=1, expected_runs=2, max_runs=2,
    )  # fmt: skip
    rerun.log.create(text=f"Running {SETTING}")
    rerun.trials.create(sitting="a", number=1, paired=True, revision="c31", log=SETTING, seconds=1)
    return team
