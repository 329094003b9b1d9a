"""Schemathesis sends the API what its schema allows, and what it does not."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

EXAMPLES = os.environ.get("SHERIFF_TEST_EXAMPLES", "5")
SEED = os.environ.get("SHERIFF_TEST_SEED", "1")
PHASES = os.environ.get("SHERIFF_TEST_PHASES", "fuzzing")
# Left to chance, hardly any request would name a project or a row that exists. Deleting comes last for that reason too.
CONFIG = '[parameters]\n"path.project" = "web"\n"path.id" = 1\n'
PASSES = ("--exclude-method", "--include-method")


def test_no_request_makes_the_api_fail(live_server, furnished, client, django_user_model, settings, tmp_path):
    settings.REQUESTS_PER_MINUTE = 10**6
    client.force_login(django_user_model.objects.create_superuser("root"))  # A token could revoke itself.
    csrf = "c" * 32
    cookies = f"sessionid={client.cookies['sessionid'].value}; csrftoken={csrf}"
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    (tmp_path / "schema.json").write_bytes(client.get("/api/v1/schema/").content)
    statuses = []
    for choice in PASSES:
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", "schema.json", "--url", live_server.url),
            *("--header", f"Cookie: {cookies}", "--header", f"X-CSRFToken: {csrf}", choice, "DELETE"),
            *("--checks", "not_a_server_error", "--phases", PHASES, "--max-examples", EXAMPLES, "--seed", SEED),
            *("--generation-with-security-parameters", "false", "--generation-database", "none"),
            *("--suppress-health-check", "all", "--no-shrink", "--report-har-path", "requests.har"),
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        entries = json.loads((tmp_path / "requests.har").read_text())["log"]["entries"]
        statuses += [entry["response"]["status"] for entry in entries]
    assert {200, 201, 204, 400} <= set(statuses)
    assert sum(status in (401, 403) for status in statuses) < len(statuses) / 10
