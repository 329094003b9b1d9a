"""Reruns in CI. The service starts a job, which then asks for orders and reports, until it is told to finish."""

import secrets
import time
from collections.abc import Callable
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from abtests.execution.orders import Done, Event, MachineLost, Order, Reply, Report, RerunFailed, Said
from abtests.models import Job, JobEvent, Place, Rerun, Suite
from abtests.reruns.wording import duration_text
from ingest.errors import InputError
from ingest.outbound.calls import Caller, CallFailed, Limited, Refused
from ingest.outbound.github import GitHub

POLL_SECONDS = 0.2
LONGEST_SILENCE = timedelta(minutes=3)  # A job reports every few seconds, also during a run.
SECONDS_BETWEEN_TRIES = 15


def job_id(job: Job) -> str:
    """It names the project, so the job needs nothing else."""
    return f"{job.rerun.project.name}.{job.key}"


@transaction.atomic
def take_report(job: Job, report: Report) -> Reply:
    Job.objects.filter(id=job.id, runner="").update(runner=report.runner)
    own = Job.objects.filter(id=job.id, runner=report.runner, rerun__due__isnull=False)
    if not own.update(heard=timezone.now()):
        return Reply(finished=True)
    if report.job_url.startswith(("http://", "https://")) and report.job_url != job.rerun.job_url:
        Rerun.objects.filter(id=job.rerun_id).update(job_url=report.job_url)
    JobEvent.objects.bulk_create(JobEvent(job=job, event=msgspec.json.encode(each).decode()) for each in report.events)
    return Reply(finished=False, order=msgspec.convert(own.values_list("order", flat=True).first(), Order | None))


class CiMachine:
    """One job does all of a rerun, so its commits are built once and compared on one machine."""

    def __init__(self, rerun: Rerun) -> None:
        assert rerun.suite
        self._rerun, self._suite = rerun, rerun.suite
        self._patience = timedelta(minutes=self._suite.wait_minutes)

    def carry_out(self, order: Order, hear: Callable[[Event], None], check: Callable[[], None]) -> None:
        job, _ = Job.objects.get_or_create(rerun=self._rerun, defaults={"key": secrets.token_hex(16)})
        # After a restart, the job may still be busy with the last conductor's order.
        if job.order:
            self._follow(job, job.order["id"], hear, check)
        job.order = msgspec.to_builtins(order)
        job.save(update_fields=["order"])
        self._follow(job, order.id, hear, check)

    def _follow(self, job: Job, order_id: str, hear: Callable[[Event], None], check: Callable[[], None]) -> None:
        if not job.dispatched:
            self._dispatch(job, hear, check)
        while True:
            check()
            for row in job.events.order_by("id"):
                event = msgspec.json.decode(row.event, type=Event)
                with transaction.atomic():
                    hear(event)
                    row.delete()
                    if isinstance(event, Done) and event.order == order_id:
                        Job.objects.filter(id=job.id).update(order=None)
                        return
            self._check_alive(job)
            time.sleep(POLL_SECONDS)

    def _check_alive(self, job: Job) -> None:
        job.refresh_from_db(fields=["heard"])
        assert job.dispatched
        if not job.heard and timezone.now() - job.dispatched > self._patience:
            waited = duration_text(self._patience.total_seconds())
            raise RerunFailed(
                f"Timed out: the CI job did not report within {waited}. Does it run `sheriff runner --job`?"
            )
        if job.heard and timezone.now() - job.heard > min(LONGEST_SILENCE, self._patience):
            job.delete()
            raise MachineLost("The CI job stopped reporting.")

    def _dispatch(self, job: Job, hear: Callable[[Event], None], check: Callable[[], None]) -> None:
        """A call that is repeated may start two jobs. The second is told to finish at once."""
        deadline = time.monotonic() + self._patience.total_seconds()
        while True:
            try:
                _call(self._suite, job)
                break
            except (Refused, InputError) as error:
                raise RerunFailed(f"The CI job cannot be started. {error}") from error
            except CallFailed as error:
                again = time.monotonic() + (error.seconds if isinstance(error, Limited) else SECONDS_BETWEEN_TRIES)
                if again > deadline:
                    raise RerunFailed(f"The CI job cannot be started. {error}") from error
                hear(Said(f"{error} Trying again."))
                while time.monotonic() < again:
                    check()
                    time.sleep(POLL_SECONDS)
        job.dispatched = timezone.now()
        job.save(update_fields=["dispatched"])
        hear(Said("Asked for a CI job, and waiting for it to report"))


def _call(suite: Suite, job: Job) -> None:
    token, id = suite.token.reveal(), job_id(job)
    if suite.place == Place.GITHUB:
        github = GitHub(suite.github_repository, token, suite.github_url)
        body = {"ref": suite.github_ref, "inputs": {"job": id}}
        github.call("POST", f"/actions/workflows/{suite.github_workflow}/dispatches", body)
        return
    url = suite.webhook_url.reveal().replace("{job}", id)
    origin = "/".join(url.split("/")[:3])
    caller = Caller("The webhook", origin, token, {"Authorization": f"Bearer {token}"} if token else {})
    about = {"project": suite.project.name, "suite": suite.name, "platform": suite.platform, "url": settings.SITE_URL}
    answer = caller.call("POST", url.removeprefix(origin), body={"job": id, **about})
    if not answer.response.is_success:
        raise caller.failure(answer)
