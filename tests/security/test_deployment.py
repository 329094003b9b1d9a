import logging
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from ingest.members import invite
from sheriff.accounts.links import demo_link, recovery_link, setup_link
from sheriff.logs import WithoutSecrets
from sheriff.variables import public_url
from tests.support.service import Service


@pytest.mark.slow
def test_the_deployment_checks_and_the_schema_give_no_warning_behind_a_proxy(tmp_path):
    environment = {"PATH": os.environ["PATH"], "SHERIFF_DATA_DIR": tmp_path, "SHERIFF_PUBLIC_URL": "https://perf.test"}
    command = [sys.executable, Path(__file__).parents[2] / "manage.py", "check", "--deploy"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("System check identified no issues (0 silenced).\n", "")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHERIFF_PUBLIC_URL", "perf.test"),
        ("SHERIFF_PUBLIC_URL", "https://perf.test/sheriff"),
        ("SHERIFF_PUBLIC_URL", "https://perf.test:https"),
        ("SHERIFF_SECRET_KEY", "changeme"),
        ("DATABASE_URL", "localhost/sheriff"),
    ],
)
def test_a_mistaken_setting_stops_the_start_and_is_named(name, value, tmp_path):
    done = Service(tmp_path, **{name: value}).run("user", "list", check=False)
    assert (done.returncode, name in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_the_public_address_is_read_as_people_type_it():
    assert public_url(" HTTPS://Perf.test:8443/ ") == "https://perf.test:8443"


@pytest.mark.parametrize(("host", "cause"), [("a:80a", "80a"), ("a:70000", "range"), ("[::1", "IPv6")])
def test_a_mistaken_port_or_host_is_named(host, cause):
    with pytest.raises(ImproperlyConfigured, match=f"SHERIFF_PUBLIC_URL.*{cause}"):
        public_url(f"https://{host}")


def test_the_manual_has_every_variable_that_the_settings_read():
    root = Path(__file__).parents[2]
    names = set(re.findall(r'env\.\w+\("(\w+)"', (root / "sheriff/settings.py").read_text()))
    manual = set(re.findall(r"`(\w+)`", (root / "docs/operating.md").read_text()))
    assert names - manual == {"SHERIFF_BIND", "SHERIFF_DEMO"}  # Sheriff sets them itself.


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
