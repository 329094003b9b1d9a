"""A project with one of everything. Words are planted in it, so that a test can see who gets to read them."""

import socket

import pytest

from abtests.models import Rerun
from alerts.models import Tracker
from ingest.encryption import Secret
from ingest.members import invite
from ingest.projects import create_project
from tests.support.experiments import upload_experiment
from tests.support.team import Team, levels

CONTENT = "planted-content"
SETTING = "planted-setting"
MARKUP = "<planted-tag>"
CREDENTIAL = "planted-credential"
ADDRESS = "planted.address@example.org"


@pytest.fixture
def no_network(monkeypatch):
    """Whatever address a request names, this process calls nobody."""

    def refuse(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Tests look up no names")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture
def furnished(django_db_reset_sequences, no_network, django_user_model, tmp_path):
    """Its administrator's Team. Each thing has the id 1."""
    content, setting = CONTENT + MARKUP, SETTING + MARKUP
    project = create_project("web", description=MARKUP)
    team = Team(project, "administrator")
    user = django_user_model.objects.create_user("owner", ADDRESS)
    project.memberships.create(user=user, role="administrator")
    invite(project, "owner", "viewer", setting)

    team.history({content: levels((30, 100), (10, 120))}, suite="unit", platform=MARKUP, machine=MARKUP)
    commit = {
        "branch": "main",
        "revision": "c31",
        "author": f"{MARKUP} <{ADDRESS}>",
        "message": f"{content}\n\n{ADDRESS}",
    }
    team.call("post", "revisions/", [commit])
    team.call("post", "branches/", {"name": f"{setting}/*"})
    team.call("post", "notes/", {"revision": "c31", "text": f"{content}: ask {ADDRESS}"})
    team.call("post", "rules/", {"name": content, "amount": 3})
    team.call("post", "bugs/", {"ids": [1]})
    team.call("post", "bugs/1/comments/", {"text": f"{content}: ask {ADDRESS}"})
    team.call("post", "releases/", {"name": content, "branch": "main", "revision": "c35"})
    team.upload({content: 150}, "p1", pull_request=1, parent="c40", suite="unit", platform=MARKUP)
    team.call("post", "checks/", {"revision": "p1", "pull_request": 1})
    team.call("post", "plan/", {"revision": "c40"})
    upload_experiment(team, tmp_path, query="?alert=1")
    hook = f"json://127.0.0.1/{CREDENTIAL}"
    team.call("post", "subscriptions/", {"name": "hook", "url": hook, "test": setting})
    team.call("post", "subscriptions/1/test/", expect=(200, 201, 202))
    Tracker.objects.create(
        project=project, is_current=False, kind="bugzilla", url="http://127.0.0.1", product=setting,
        key=Secret.of(CREDENTIAL),
    )  # fmt: skip
    suite = project.suites.create(
        name="unit", command=setting, place="webhook", webhook_url=Secret.of(hook), token=Secret.of(CREDENTIAL)
    )
    rerun = Rerun.objects.create(
        project=project, suite=suite, suite_name="unit", branch=project.branches.get(name="main"), kind="retrigger",
        line=["c30", "c31"], is_traced=True, repeats=1, expected_runs=2, max_runs=2,
    )  # fmt: skip
    rerun.log.create(text=f"Running {setting}")
    rerun.trials.create(sitting="a", number=1, paired=True, revision="c31", log=setting, seconds=1)
    return team
