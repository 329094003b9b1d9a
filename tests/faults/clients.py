"""The load: CI shards, a sheriff who files bugs, one who asks for reruns, and a reader. All of them retry."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.support.program import Program

SHARDS, BENCHMARKS = 3, 10
FIRST_STEP, COMMITS_BETWEEN_STEPS = 15, 8
HEAD_START = 40  # Commits that are sent without a pause, so that there are alerts from the beginning.
CULPRIT = 23
PATIENCE_SECONDS = 180


def results(shard, commit):
    """By benchmark. They take turns to get 20% slower."""
    noise, steps = random.Random(f"{shard} {commit}"), range(FIRST_STEP, commit + 1, COMMITS_BETWEEN_STEPS)
    levels = [100 * 1.2 ** len(steps[shard + SHARDS * n :: SHARDS * BENCHMARKS]) for n in range(BENCHMARKS)]
    return {f"{shard}/{n}": round(level * noise.gauss(1, 0.003), 3) for n, level in enumerate(levels)}


class Api:
    """Repeats a request that gets no answer, or a 5xx."""

    def __init__(self, service, project):
        self.service, self.project, self.http = service, project, service.client(project, "administrator")
        self.failures = []  # A status, or "no answer".

    def call(self, method, path, allowed=(), hang_up_first=False, **options):
        path = path if path.startswith("/") else f"/api/v1/projects/{self.project}/{path}"
        if hang_up_first:  # Few kills fall between a commit and its answer, so the client loses some answers itself.
            with suppress(httpx.TransportError):
                self.http.request(method, self.service.url + path, timeout=httpx.Timeout(60, read=0.002), **options)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                response = self.http.request(method, self.service.url + path, **options)
            except httpx.TransportError:
                self.failures.append("no answer")
            else:
                if response.status_code < 500:
                    assert response.is_success or response.status_code in allowed, f"{path}: {response.text}"
                    return response
                self.failures.append(response.status_code)
            time.sleep(0.2)
        raise AssertionError(f"{path} has failed for {PATIENCE_SECONDS} s")

    def list(self, path, **query):
        return self.call("GET", path, params={"limit": 10_000, **query}).json()["results"]

    def upload(self, shard, commit, **options):
        body = "revision,benchmark,value\n" + "".join(f"c{commit},{n},{v}\n" for n, v in results(shard, commit).items())
        query = {"branch": "main", "revision": f"c{commit}", "parent": f"c{commit - 1}", "suite": f"shard{shard}"}
        return self.call("POST", "results/", params=query, content=body, **options)

    def is_analysed(self):
        return self.call("GET", "/api/v1/status/").json()["pending"] == 0


class Clients:
    def __init__(self, site):
        self.web, self.lab = Api(site.service, "web"), Api(site.service, "lab")
        self.sent, self.repeats = [0] * SHARDS, []  # Each shard's acknowledged commits; uploads answered with 200.
        self.bugs, self.filing_seconds = {}, {}  # The bug's id by summary; the wait for its number by bug.
        self.reruns, self.runs_seen_at, self._rush_ends = [], [], 0
        self._stop, self._pool = threading.Event(), ThreadPoolExecutor(SHARDS + 3)
        self.web.call("PATCH", "", json={"public": True})
        self.web.call("POST", "branches/", json={"name": "probes", "alerts": True})
        self.web.call("POST", "trackers/", json=site.tracker.settings | {"tracker": "github"})
        self.program = Program(site.folder, {"parse": {CULPRIT: 1.2}})
        self.program.report_to(self.lab.http, platform="linux")
        site.service.run("suite", "set", "lab", *self.program.suite_options(before="sleep 0.3"))

    def __enter__(self):
        self._jobs = [self._pool.submit(self._upload, shard) for shard in range(SHARDS)]
        self._jobs += [self._pool.submit(job) for job in (self._file_bugs, self._rerun, self._read)]
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        self.check()

    def check(self):
        """Raises what has ended a client."""
        for job in self._jobs:
            if job.done():
                job.result()

    def failures(self):
        return Counter(self.web.failures + self.lab.failures)

    def rush(self, seconds):
        """The shards upload without a pause, so that a fault is likely to meet an upload and an analysis."""
        self._rush_ends = time.monotonic() + seconds

    def _upload(self, shard):
        pauses, due = random.Random(shard), 0
        while not self._stop.wait(0.02):
            if self.sent[shard] <= HEAD_START or not self._rush_ends < time.monotonic() < due:
                if self.web.upload(shard, self.sent[shard], hang_up_first=pauses.random() < 0.1).status_code == 200:
                    self.repeats.append((shard, self.sent[shard]))
                self.sent[shard] += 1
                due = time.monotonic() + pauses.uniform(1, 3)

    def _file_bugs(self):
        asked_at = {}
        while not self._stop.wait(2):
            for summary in self.web.list("summaries/", branch="main"):
                if summary["regressions"] and summary["id"] not in self.bugs:
                    # It is refused if the summary has been merged into another meanwhile.
                    wish = {"json": {"ids": [summary["id"]]}, "hang_up_first": summary["id"] % 3 == 0}
                    answer = self.web.call("POST", "bugs/", allowed=[400], **wish)
                    if answer.is_success:
                        self.bugs[summary["id"]] = answer.json()["id"]
                        asked_at[answer.json()["id"]] = time.monotonic()
            for id in list(asked_at)[:5]:
                if self.web.call("GET", f"bugs/{id}/").json()["number"]:
                    self.filing_seconds[id] = time.monotonic() - asked_at.pop(id)

    def _rerun(self):
        """Keeps one search under way, and notes when it gets on."""
        runs = 0
        while not self._stop.wait(0.5):
            rerun = self.reruns and self.lab.call("GET", f"reruns/{self.reruns[-1]}/").json()
            if rerun and rerun["runs"] > runs:
                runs = rerun["runs"]
                self.runs_seen_at.append(time.monotonic())
            if (not rerun or rerun["ended"]) and (alerts := self.lab.list("alerts/")):
                asked = self.lab.call("POST", "reruns/", json={"kind": "culprit", "alert": alerts[0]["id"]})
                self.reruns.append(asked.json()["results"][0]["id"])
                runs = 0

    def _read(self):
        while not self._stop.wait(1):
            self.web.call("GET", "/p/web/series/")
