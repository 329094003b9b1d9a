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
def test_the_deployment_checks_and_the_schema_give_no_warning_behind_a_proxy(tmp_path):
    environment = {"PATH": os.environ["PATH"], "SHERIFF_DATA_DIR": tmp_path, "SHERIFF_PUBLIC_URL": "https://perf.test"}
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy"]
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
    names = set(re.findall(r'env\.\w+\("(\w+)"', (ROOT / "sheriff/settings.py").read_text()))
    manual = set(re.findall(r"`(\w+)`", (ROOT / "docs/operating.md").read_text()))
    assert names - manual == {"SHERIFF_BIND", "SHERIFF_DEMO"}  # Sheriff sets them itself.


@pytest.mark.servers
def test_postgresql_compiles_no_queries(db):
    assert bulk.fetch("SHOW jit") == [("off",)]
