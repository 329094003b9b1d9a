"""Fixtures and steps for tests of bugs, releases and notices."""

from datetime import timedelta

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from abtests.pulls.publishing import publish_owed
from alerts.analysis.batches import analyse_owed
from alerts.bugs.exchange import exchange_owed
from alerts.bugs.setup import choose_tracker
from alerts.models import Subscription
from alerts.notices.sending import notify_owed
from alerts.notices.subscriptions import save_subscription
from alerts.releases.meta_bugs import update_owed
from tests.support.fakes.bugzilla import FakeBugzilla
from tests.support.fakes.github import FakeGitHub
from tests.support.fakes.receivers import Webhook
from tests.support.team import Team, levels


def regression(team):
    """Makes one at c31, and returns its summary's id."""
    team.history(levels((30, 100), (15, 120)))
    [summary] = team.summaries()
    return summary["id"]


def three_summaries(team):
    """Their ids: two of `parse`, at c21 and c41, and one of `other`, at c51."""
    team.history({"parse": levels((20, 100), (20, 120), (20, 150)), "other": levels((50, 100), (10, 110))})
    return [alert["summary"] for alert in sorted(team.alerts(), key=lambda alert: alert["revision"])]


def file_bug(team, *summary_ids):
    return team.call("post", "bugs/", {"ids": summary_ids})


def comments(team, bug):
    return [comment["text"] for comment in team.list(f"bugs/{bug['id']}/comments/")]


def summary(team, id):
    return team.call("get", f"summaries/{id}/")


def undo_last(team):
    last = [action for action in team.list("actions/") if action["can_undo"]][-1]
    return team.call("post", f"actions/{last['id']}/undo/")


def subscribe(project, url, **wishes):
    return save_subscription(Subscription(project=project), "admin", url, name="Perf", **wishes)


@pytest.fixture
def later(monkeypatch):
    """`later(minutes)` moves the clock on, and does the background work that is then owed."""
    real_now, skipped = timezone.now, [timedelta()]
    monkeypatch.setattr(timezone, "now", lambda: real_now() + skipped[0])

    def work(minutes=0):
        analyse_owed()
        skipped[0] += timedelta(minutes=minutes)
        for chore in (notify_owed, exchange_owed, update_owed, exchange_owed, publish_owed):
            chore()

    return work


@pytest.fixture
def administrator(project, django_user_model):
    """A Team that calls the API as the project's administrator."""
    team = Team(project)
    team.user = django_user_model.objects.create_user("admin")
    project.memberships.create(user=team.user, role="administrator")
    team.client = APIClient()
    team.client.force_login(team.user)
    return team


@pytest.fixture
def github(project):
    with FakeGitHub() as fake:
        choose_tracker(project, "admin", **fake.settings)
        yield fake


@pytest.fixture
def bugzilla(project):
    with FakeBugzilla() as fake:
        choose_tracker(project, "admin", **fake.settings)
        yield fake


@pytest.fixture(params=["github", "bugzilla"])
def tracker(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def webhook():
    with Webhook() as fake:
        yield fake


@pytest.fixture
def subscriber(project, webhook):
    subscribe(project, webhook.url)
    return webhook
