"""Reruns through the real service: Celery, the driver, Dask, runners and CI jobs."""

import subprocess
import sys
import uuid

import psutil
import pytest

from abtests.execution.certificates import runner_certificate
from abtests.execution.fence import why_unfenced
from tests.support.processes import is_gone
from tests.support.program import Program
from tests.support.servers import free_port
from tests.support.service import own_service, wait_for

pytestmark = pytest.mark.slow


class Site:
    def __init__(self, service, folder):
        self.service, self.folder, self.processes = service, folder, []
        self.scheduler, self.project = service.environment["SHERIFF_RUNNER_BIND"], f"p{uuid.uuid4().hex}"
        self.api, self.program = service.client(self.project), Program(folder, {"parse": {23: 1.2}})
        self.program.report_to(self.api, platform="linux")
        # While the file `hold` exists, a run that has begun does not end.
        self.held = f"[ -e {folder}/hold ] && echo $$ > {folder}/held; while [ -e {folder}/hold ]; do sleep .1; done\n"

    def set_up(self, before="", **settings):
        self.service.run("suite", "set", self.project, *self.program.suite_options(before + self.held, **settings))

    def held_run(self):
        """Waits until a run is held, and returns its process."""
        held = self.folder / "held"
        return psutil.Process(int(wait_for(lambda: held.exists() and held.read_text().strip(), 120)))

    def release(self):
        (self.folder / "hold").unlink()
        (self.folder / "held").unlink()

    def culprit(self, id):
        rerun = self.api.ended(id)
        assert rerun["state"] == "done", rerun["error"]
        return self.program.commits.index(self.api.list("evidence/", rerun=id)[0]["culprit"])

    def machines(self, id):
        return {trial["machine"].split()[0] for trial in self.api.list(f"reruns/{id}/runs/")}

    def runner(self, name, *arguments, cwd=None, **variables):
        own = {"SHERIFF_DATA_DIR": str(self.folder / name), "SHERIFF_MACHINE_LOCK": str(self.folder / name / "lock")}
        command = [sys.executable, "-m", "sheriff", "runner", *map(str, arguments)]
        self.processes.append(subprocess.Popen(command, cwd=cwd, env=self.service.environment | own | variables))
        return self.processes[-1]


@pytest.fixture(scope="module")
def shared_service(tmp_path_factory):
    """Each test has a project of its own in it."""
    own = dict.fromkeys(["SHERIFF_SECRET_KEY", "AWS_SECRET_ACCESS_KEY"], "hush-hush" * 6)
    with own_service(tmp_path_factory.mktemp("data"), SHERIFF_RUNNER_BIND=f"127.0.0.1:{free_port()}", **own) as service:
        yield service.start()


@pytest.fixture
def site(shared_service, tmp_path):
    site = Site(shared_service, tmp_path)
    yield site
    (tmp_path / "hold").unlink(missing_ok=True)
    for process in site.processes:
        process.kill()
        process.wait()


def test_a_local_rerun_has_no_secrets_can_be_cancelled_and_outlives_a_restart(site):
    data = site.service.environment["SHERIFF_DATA_DIR"]
    site.set_up(before=f"env > {site.folder}/seen; ls {data} > {site.folder}/listed\n")
    (site.folder / "hold").touch()
    id, run = site.api.ask("confirm"), site.held_run()
    assert "hush-hush" not in (site.folder / "seen").read_text() + str(run.parent().environ())
    is_fenced = (site.folder / "listed").read_text().split() == ["checkouts", "environments"]
    is_warned = "can read the server's data folder" in site.api.get(f"reruns/{id}/log/").text
    assert (is_fenced, is_warned) == ((False, True) if why_unfenced() else (True, False))
    site.api.upload("revision,benchmark,value\nlater,other,1", revision="later")
    site.api.settle()  # Analysis goes on meanwhile.
    site.api.patch(f"reruns/{id}/", json={"state": "cancelled"})
    wait_for(lambda: is_gone(run.pid))

    (site.folder / "held").unlink()
    id, run = site.api.ask("culprit"), site.held_run()
    site.service.stop()
    wait_for(lambda: is_gone(run.pid))
    site.release()
    site.service.start()
    site.api = site.service.client(site.project, create=False)
    assert site.culprit(id) == 23


def test_killing_one_of_two_workers_mid_run_gives_the_same_answer(site):
    hold_the_ninth = f"(cd {site.folder}; [ $(cat runs | wc -l) = 8 ] && mkdir once && touch hold)\n"
    site.set_up(before=hold_the_ninth, place="runners", platform="linux")
    site.service.run("suite", "certificate", certificate := site.folder / "runner.pem")
    joining = ("--scheduler", site.scheduler, "--platform", "linux", "--certificate")
    runners = {site.runner(name, *joining, certificate, "--name", name).pid for name in ("one", "two")}
    (foreign := site.folder / "foreign.pem").write_bytes(runner_certificate(site.folder / "elsewhere", "runner"))
    stranger = site.runner("stranger", *joining, foreign)
    id, run = site.api.ask("culprit"), site.held_run()
    assert stranger.wait(60) == 2
    assert run.ppid() in runners
    run.parent().kill()
    wait_for(lambda: is_gone(run.pid))
    site.release()
    assert site.culprit(id) == 23
    assert site.machines(id) == {"one", "two"}


def test_a_rerun_waits_out_a_runners_restart_and_shuns_other_platforms(site):
    hold_the_fourth = f"(cd {site.folder}; [ $(cat runs | wc -l) = 3 ] && mkdir once && touch hold)\n"
    site.set_up(before=hold_the_fourth, place="runners", platform="linux")
    site.service.run("suite", "certificate", certificate := site.folder / "runner.pem")
    joining = ("--scheduler", site.scheduler, "--certificate", certificate, "--platform")
    site.runner("arm", *joining, "arm", "--name", "arm")
    first = site.runner("linux", *joining, "linux", "--name", "linux")
    id, run = site.api.ask("confirm"), site.held_run()
    first.terminate()
    wait_for(lambda: is_gone(run.pid))
    site.release()
    site.runner("linux", *joining, "linux", "--name", "linux")
    assert site.api.ended(id)["state"] == "done"
    assert site.machines(id) == {"linux"}


def test_a_runner_that_names_no_platform_serves_the_series_that_have_none(site):
    site.set_up(place="runners", platform="-", wait_minutes=0.5)
    site.service.run("suite", "certificate", certificate := site.folder / "runner.pem")
    joining = ("--scheduler", site.scheduler, "--certificate", certificate)
    site.runner("arm", *joining, "--platform", "arm", "--name", "arm")
    site.runner("plain", *joining, "--name", "plain")
    id = site.api.ask("confirm")
    assert site.api.ended(id)["state"] == "done"
    assert site.machines(id) == {"plain"}


def test_setting_another_platform_says_that_it_is_another_suite(site):
    site.set_up(platform="linux")
    refused = site.service.run("suite", "set", site.project, "unit", "--platform", "arm", check=False)
    assert refused.returncode == 2
    assert "another suite" in refused.stderr and "unit (linux)" in refused.stderr
    refused = site.service.run("suite", "set", site.project, "load", check=False)
    assert "either a benchmark command" in refused.stderr and "another suite" not in refused.stderr


def test_without_a_runner_it_times_out_and_then_nothing_is_left_running(site):
    site.set_up(place="runners", platform="linux", wait_minutes=0.02)
    assert site.api.ended(site.api.ask("confirm"))["error"].startswith("Timed out: no runner for linux joined")
    children = psutil.Process(site.service.process.pid).children(recursive=True)
    driver_and_clusters = [child.pid for child in children if not is_gone(child.pid) and "-Pm" in child.cmdline()]
    assert len(driver_and_clusters) >= 2
    wait_for(lambda: all(map(is_gone, driver_and_clusters)))


def test_a_ci_job_does_a_whole_search_from_a_shallow_clone_with_the_upload_token(site, webhook):
    site.set_up(before=f"env > {site.folder}/seen\n", place="webhook", webhook_url=webhook.url, repository="")
    token = site.service.run("token", "create", site.project, "--role", "upload").stdout.strip()
    clone = site.program.repo.clone(site.folder / "clone", "--depth=1")
    id = site.api.ask("culprit")
    [call] = wait_for(lambda: webhook.received)
    assert site.runner("ci", "--job", call["job"], cwd=clone.path, SHERIFF_TOKEN=token).wait(180) == 0
    assert site.culprit(id) == 23
    assert len(webhook.received) == 1 and token not in (site.folder / "seen").read_text()
