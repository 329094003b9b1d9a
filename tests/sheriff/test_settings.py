import os
import re
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from ingest import bulk
from sheriff.variables import public_url
from tests import ROOT
from tests.support.service import Service


@pytest.mark.slow
@pytest.mark.parametrize("start", [[ROOT / "manage.py"], ["-m", "django"]], ids=["checkout", "installed"])
def test_the_deployment_checks_and_the_schema_give_no_warning_behind_a_proxy(start, tmp_path):
    environment = {"PATH": os.environ["PATH"], "SHERIFF_DATA_DIR": tmp_path, "SHERIFF_PUBLIC_URL": "https://perf.test"}
    command = [sys.executable, *start, "check", "--deploy", "--settings", "sheriff.settings"]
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
        ("DATABASE_URL", "postgres://sheriff:hush@localhost"),
        ("DATABASE_URL", "postgres://sheriff:hush/hush@localhost/sheriff"),
        ("CELERY_BROKER_URL", "reddis://:hush@localhost/0"),
        ("CELERY_BROKER_URL", "redis://:hush/hush@localhost/0"),
        ("WEB_CONCURRENCY", "0"),
        ("SHERIFF_PROXIES", "yes"),
        ("SHERIFF_REQUESTS_PER_MINUTE", "20,000"),
        ("SHERIFF_LOG_LEVEL", "verbose"),
        ("SHERIFF_RUNNER_BIND", "8786"),
    ],
)
def test_a_mistaken_setting_stops_the_start_and_is_named(name, value, tmp_path):
    done = Service(tmp_path, **{name: value}).run("user", "list", check=False)
    assert (done.returncode, name in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert "hush" not in done.stderr


@pytest.mark.slow
def test_a_blank_variable_is_unset_and_the_sqlite_file_is_named_and_private(tmp_path):
    tmp_path.chmod(0o755)
    names = ("DATABASE_URL", "CELERY_BROKER_URL", "WEB_CONCURRENCY", "SHERIFF_PROXIES", "SHERIFF_REQUESTS_PER_MINUTE")
    with Service(tmp_path, **dict.fromkeys(names, "")) as service:
        assert service.start().client("web").upload("revision,benchmark,value\nc1,parse,1")["stored"] == 1
        assert service.first_line.endswith(f"in the SQLite file {tmp_path / 'sheriff.sqlite3'}")
        assert [file.stat().st_mode & 0o777 for file in tmp_path.glob("sheriff.sqlite3*")] == [0o600] * 3


def test_an_unknown_host_is_told_which_variable_admits_it(client, settings, caplog):
    settings.ALLOWED_HOSTS = ["perf.test"]
    answer = client.get("/healthz", headers={"Host": "sheriff.lan"})
    assert (answer.status_code, "SHERIFF_INTERNAL_HOSTS" in answer.text) == (400, True)
    [record] = caplog.records
    assert "'sheriff.lan'" in record.message and not record.exc_info


def test_the_public_address_is_read_as_people_type_it():
    assert public_url(" HTTPS://Perf.test:8443/ ") == "https://perf.test:8443"


@pytest.mark.parametrize(("host", "cause"), [("a:80a", "80a"), ("a:70000", "range"), ("[::1", "IPv6")])
def test_a_mistaken_port_or_host_is_named(host, cause):
    with pytest.raises(ImproperlyConfigured, match=f"SHERIFF_PUBLIC_URL.*{cause}"):
        public_url(f"https://{host}")


def test_the_manual_has_every_variable_that_the_settings_read():
    names = set(re.findall(r'(?:env\.\w+|whole_number)\("(\w+)"', (ROOT / "sheriff/settings.py").read_text()))
    manual = set(re.findall(r"`(\w+)`", (ROOT / "docs/operating.md").read_text()))
    assert names - manual == {"SHERIFF_BIND", "SHERIFF_DEMO"}  # Sheriff sets them itself.


@pytest.mark.servers
def test_postgresql_compiles_no_queries(db):
    assert bulk.fetch("SHOW jit") == [("off",)]
