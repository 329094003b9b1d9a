"""No Docker engine is needed: each container's command runs as a process, with its own settings and nothing else.

Only places differ. A volume is a folder, each address is on loopback, and PostgreSQL and Redis are the tests' own.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests import ROOT
from tests.deployment.files import COMPOSE, instructions, settings
from tests.support.program import Program
from tests.support.servers import free_port
from tests.support.service import ProjectClient, own_database, wait_for
from tests.support.visitors import PASSWORD

SERVICES = COMPOSE["services"]
OURS = [name for name, service in SERVICES.items() if "build" in service]
PUBLIC_URL = "https://perf.test"


def test_the_files_agree_with_each_other():
    [[user]], [prepare] = instructions("USER"), [words for words in instructions("RUN") if words[0] == "useradd"]
    assert int(user) == int(prepare[prepare.index("--uid") + 1]) > 0
    assert set(SERVICES) >= {"web", "worker", "timer", "postgres", "redis", "dask"}
    for name, service in SERVICES.items():
        assert "user" not in service
        assert set(service.get("depends_on", ())) <= set(SERVICES)
        assert set(service.get("networks", ())) <= {"default", *COMPOSE["networks"]}
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
        for volume, folder, *_ in (mount.split(":") for mount in service.get("volumes", ())):
            assert volume in COMPOSE["volumes"]
            assert name not in OURS or folder in prepare  # Or root would own it.
    example = settings((ROOT / "docker/example.env").read_text().splitlines())
    assert set(re.findall(r"\$\{(\w+)(?:}|:\?)", json.dumps(COMPOSE))) <= set(example)
    assert example["POSTGRES_PASSWORD"] == ""


def test_benchmarks_run_apart_from_the_services_secrets():
    dask = SERVICES["dask"]
    assert not {"environment", "env_file"} & set(dask)
    assert not any(mount.startswith("data:") for mount in dask["volumes"])
    assert "default" not in dask["networks"]


class Stack:
    def __init__(self, folder, servers):
        self.folder, self.servers, self.processes = folder, servers, {}
        self.ports = {"8000": free_port(), "8786": free_port()}
        self.url = f"http://127.0.0.1:{self.ports['8000']}"

    def placed(self, name, text):
        for volume, folder, *_ in (mount.split(":") for mount in SERVICES[name]["volumes"]):
            (self.folder / volume).mkdir(exist_ok=True)
            text = re.sub(f"^{folder}", str(self.folder / volume), text)
        text = re.sub(r"\$\{\w+:-}", "", text)
        text = re.sub("^/lock$", str(self.folder / "lock"), text)
        return re.sub(r"[\w.]+:(8000|8786)", lambda found: f"127.0.0.1:{self.ports[found[1]]}", text)

    def start(self, name, command, **options):
        service = SERVICES[name]
        given = settings(instructions("ENV")[0]) | service.get("environment", {})
        environment = {key: self.servers.get(key) or self.placed(name, value) for key, value in given.items()}
        environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        if "env_file" in service:
            environment |= {"SHERIFF_PUBLIC_URL": PUBLIC_URL, "SHERIFF_LOG_LEVEL": "debug"}
        words = [self.placed(name, word) for word in command]
        return subprocess.Popen(words, env=environment, cwd=self.folder, text=True, **options)

    def up(self, name):
        with (self.folder / "log").open("a") as log:
            self.processes[name] = self.start(name, SERVICES[name]["command"], stdout=log, stderr=log)
        return self.processes[name]

    def execute(self, *command):
        process = self.start("web", command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        output = process.communicate()[0].strip()
        return process.returncode == 0 and (output or True)


@pytest.fixture
def stack(tmp_path):
    with own_database() as database:
        stack = Stack(tmp_path, database | {"CELERY_BROKER_URL": os.environ["CELERY_BROKER_URL"]})
        yield stack
        for process in stack.processes.values():
            process.terminate()
        for process in stack.processes.values():
            process.wait(30)


def create_administrator(stack, link):
    """Through a proxy that ends TLS."""
    headers = {"Host": "perf.test", "X-Forwarded-Proto": "https", "Origin": PUBLIC_URL}
    local = link.replace(PUBLIC_URL, stack.url)
    assert httpx.get(local).headers["Location"] == link
    page = httpx.get(local, headers=headers)
    assert "max-age" in page.headers["Strict-Transport-Security"]
    csrf = page.cookies["csrftoken"]
    form = {"csrfmiddlewaretoken": csrf, "username": "admin", "password1": PASSWORD, "password2": PASSWORD}
    assert httpx.post(local, data=form, headers=headers).status_code == 403  # The log names its path.
    answer = httpx.post(local, data=form, headers=headers | {"Cookie": f"csrftoken={csrf}"})
    assert answer.status_code == 302
    assert all("Secure" in cookie for cookie in answer.headers.get_list("Set-Cookie"))


@pytest.mark.slow
@pytest.mark.servers
def test_the_containers_commands_make_a_service_that_alerts_and_reruns(stack, tmp_path):
    for name in ("web", "timer", "certificate"):  # They race to migrate.
        stack.up(name)
    assert stack.processes["certificate"].wait(120) == 0
    wait_for(lambda: stack.execute(*SERVICES["web"]["healthcheck"]["test"][1:]), 120)
    create_administrator(stack, link := stack.execute("sheriff", "user", "setup"))

    stack.execute("sheriff", "project", "create", "web")
    token = stack.execute("sheriff", "token", "create", "web", "--role", "administrator")
    api, program = ProjectClient(stack.url, "web", token), Program(tmp_path, {"parse": {23: 1.2}})
    program.report_to(api)
    assert 'sheriff_work_owed{kind="analysis",project="web"} 1.0' in api.get(f"{stack.url}/metrics").text

    for name in ("worker", "dask"):
        stack.up(name)
    assert set(stack.processes) == set(OURS)
    assert stack.execute("sheriff", "suite", "set", "web", *program.suite_options(place="runners"))
    rerun = api.ended(api.ask("confirm"))
    assert rerun["state"] == "done", rerun["error"]
    assert api.list(f"reruns/{rerun['id']}/runs/")[0]["machine"].startswith("dask")

    log = (tmp_path / "log").read_text()
    assert "/accounts/setup/(hidden)" in log
    passwords = [httpx.URL(address).password for address in stack.servers.values()]
    assert [secret for secret in (token, link.split("/")[-2], PASSWORD, *passwords) if secret and secret in log] == []
