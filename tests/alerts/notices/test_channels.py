import logging

import pytest
from django.db import connection

from alerts.models import Notice, Subscription
from alerts.notices import channels
from ingest.models import Series
from tests.support.desk import regression, subscribe
from tests.support.fakes.receivers import SLACK_PATH, FakeSlack, MailServer
from tests.support.files import perfherder
from tests.support.team import levels

HOSTILE = "<!channel> <https://evil.example|click> @here\r\nBcc: evil@example.org"


@pytest.fixture
def slack(project, monkeypatch):
    from apprise.plugins.slack import NotifySlack

    with FakeSlack() as fake:
        monkeypatch.setattr(NotifySlack, "webhook_url", f"{fake.url}/services")
        assert subscribe(project, f"https://hooks.slack.com{SLACK_PATH}").channel == "slack"
        yield fake


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server


def test_slack_gets_names_as_text(team, slack, later):
    regression(team)
    Series.objects.update(name=HOSTILE)
    later(6)
    [payload] = slack.received
    [attachment] = payload["attachments"]
    assert payload["mrkdwn"] is False
    for text in (attachment["title"], attachment["text"]):
        assert "&lt;!channel&gt;" in text
        assert not any(live in text for live in ("<", "@here", "https://evil"))


def test_slacks_refusal_is_retried(team, slack, later):
    regression(team)
    slack.fail("POST", (429, "rate_limited", {"Retry-After": 1}))
    later(6)
    assert "429" in Notice.objects.get().error
    later(1)
    assert (len(slack.received), Notice.objects.get().status) == (1, "sent")


def test_a_mail_is_plain_text_and_its_headers_cannot_be_added_to(team, project, mail, later):
    subscribe(project, f"{mail.url}&to=perf@example.com")
    regression(team)
    Series.objects.update(name=HOSTILE)
    mail.refusal = "451 Try again later"
    later(6)
    assert Notice.objects.get().status == "retrying"
    mail.refusal = None
    later(1)
    [(recipients, message)] = mail.mails
    assert (recipients, message["Bcc"], message.get_content_type()) == (["perf@example.com"], None, "text/plain")
    assert message["Subject"].startswith("[web] +") and "<!channel>" in message["Subject"]
    assert "Summary: http://127.0.0.1:8000/p/web/summaries/" in message.get_content()


def test_a_benchmarks_owners_are_mailed_within_the_allowed_domains(team, project, mail, later):
    subscribe(project, f"{mail.url}&to=perf@example.com&cc=boss@example.com", owner_domains=["example.com"])
    owners = ["Owner@example.com", "owner@example.com", "outsider@example.org", "a@example.com\nBcc: b@example.com", ""]
    for number, value in enumerate(levels((20, 100), (8, 120)), 1):
        suites = [
            {"name": "owned", "value": value, "subtests": [], "alertNotifyEmails": owners},
            {"name": "other", "value": value, "subtests": []},
        ]
        team.send(perfherder(*suites), revision=f"c{number}")
    later(6)
    later(60)
    mails = {tuple(sorted(recipients)): message.get_content() for recipients, message in mail.mails}
    assert (len(mail.mails), mails.keys()) == (2, {("boss@example.com", "perf@example.com"), ("owner@example.com",)})
    assert mails["owner@example.com",].startswith("1 regression") and "other" not in mails["owner@example.com",]


def test_a_webhook_keeps_its_path_and_query(team, project, webhook, later):
    subscribe(project, f"{webhook.url}/hooks/perf?token=a%26b&format=full")
    regression(team)
    later(6)
    [request] = webhook.requests
    assert (request.path, request.query) == ("/hooks/perf", {"token": "a&b", "format": "full"})


def test_failures_are_visible_and_end_after_about_a_day(administrator, subscriber, later, signed_in):
    regression(administrator)
    for _ in range(32):
        subscriber.fail("POST", (503, "Down"))
        later(61)
    [notice] = administrator.list("notices/", unsent=True)
    assert (notice["status"], notice["failures"]) == ("failed", 32) and "503" in notice["error"]
    assert "1 notice not delivered" in signed_in.get("/p/web/trouble/").text
    administrator.call("post", f"notices/{notice['id']}/retry/")
    later()
    assert (len(subscriber.received), administrator.list("notices/", unsent=True)) == (1, [])


def test_an_address_that_hangs_holds_up_no_other(team, project, subscriber, later, monkeypatch):
    monkeypatch.setattr(channels, "TIMEOUT_SECONDS", 1)
    subscribe(project, f"{subscriber.url}/second")
    subscriber.fail("POST", "hang")
    regression(team)
    later(6)
    assert [notice.status for notice in Notice.objects.order_by("id")] == ["retrying", "sent"]


def test_the_address_is_encrypted_and_never_shown_or_logged(administrator, webhook, later, caplog):
    caplog.set_level(logging.DEBUG)
    url = webhook.url.replace("//", "//user:SECRET1@") + "/SECRET2?key=SECRET3"
    added = administrator.call("post", "subscriptions/", {"name": "Perf", "url": url}, expect=201)
    edited = administrator.call("patch", f"subscriptions/{added['id']}/", {"min_percent": 5})
    webhook.fail("POST", (500, "No such hook: /SECRET2"))
    administrator.call("post", f"subscriptions/{added['id']}/test/")
    later()
    assert (webhook.requests[0].path, Notice.objects.get().status) == ("/SECRET2", "failed")
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM alerts_subscription")
        shown = [added, edited, cursor.fetchall(), administrator.list("notices/"), administrator.list("actions/")]
    shown.append(administrator.client.get(f"/p/web/settings/notices/{added['id']}/").text)
    assert "SECRET" not in f"{shown} {caplog.text}"


@pytest.mark.parametrize(
    "url",
    [
        "",
        "SECRET",
        "syslog://",
        "file:///SECRET",
        "slack://SECRET",
        "http://[",
        "json://",
        "slack://a/b/c?template=SECRET",
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(administrator, url):
    error = administrator.call("post", "subscriptions/", {"name": "Perf", "url": url}, expect=400)
    assert error["field"] == "url" and "SECRET" not in error["error"]
    assert not Subscription.objects.exists()
