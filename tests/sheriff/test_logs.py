import logging

from ingest.members import invite
from sheriff.accounts.links import demo_link, recovery_link, setup_link
from sheriff.logs import WithoutSecrets


def test_the_log_hides_links_tokens_and_passwords_in_tracebacks_too(team, sheriff, monkeypatch):
    monkeypatch.setenv("SHERIFF_OIDC_SECRET", "from-the-environment")
    links = [setup_link(), demo_link(sheriff), recovery_link(sheriff), invite(team.project, "owner", "viewer")[1]]
    secrets = {link: link.split("/")[-2] for link in links} | {
        team.token: team.token[-20:],
        "redis://:pass@word@127.0.0.1/0": "word",
        "Authorization: Bearer abc.def": "abc.def",
        "/accounts/oidc/login/callback/?state=one&code=two": "two",
        "client_secret from-the-environment": "from-the",
    }
    for text, secret in secrets.items():
        error = ValueError(text)
        record = logging.makeLogRecord({"msg": "Failed: %s", "args": (text,), "exc_info": (ValueError, error, None)})
        line = WithoutSecrets().format(record)
        assert secret not in line
        assert line.count("(hidden)") >= 2
