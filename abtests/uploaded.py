"""Stores an A/B test that was run elsewhere, and makes its report."""

import hashlib
import zlib

from abtests.experiments.analysis import Analysis, analyse
from abtests.experiments.model import Experiment
from abtests.models import UploadedExperiment
from abtests.reports import wording
from alerts.log import log
from alerts.triage.lookup import alerts_of
from ingest.errors import InputError, TooLargeError
from ingest.formats import limits
from ingest.models import Project

MAX_BYTES = 50_000_000  # Unpacked: some 300,000 runs.
MAX_PAIRINGS = 250_000  # Arms times benchmarks, each of which is a row of the report.
GZIP = 16 + zlib.MAX_WBITS


def store_experiment(
    project: Project, actor: str, body: bytes, alert_id: int | None
) -> tuple[UploadedExperiment, bool]:
    """Returns whether it is new. The same runs and settings are stored once, and may be linked to more alerts."""

    experiment = Experiment.from_json(_unpacked(body), "The body")
    arms, cases = {run.arm for run in experiment.runs}, {run.case for run in experiment.runs}
    limits.enforce(len(arms) * len(cases), MAX_PAIRINGS, "arms times benchmarks")
    if any(abs(run.value or 0) > limits.MAX_MAGNITUDE for run in experiment.runs):
        raise InputError(f"The experiment has a value past the limit of {limits.MAX_MAGNITUDE:g}.")
    analysis, document = analyse(experiment), experiment.to_json()
    if not analysis.comparisons:
        raise InputError("The experiment has no arm to compare with its baseline.")
    described = {
        "document": zlib.compress(document),
        "title": experiment.title.replace("\0", "")[: limits.MAX_LABEL_LENGTH].strip() or "Untitled",
        "tally": wording.tally(analysis),
        "outcome": analysis.outcome,
        "uploader": actor,
    }
    with project.locked():
        alerts = alerts_of(project, [alert_id]) if alert_id else []
        digest = hashlib.sha256(document).hexdigest()
        stored, is_new = project.experiments.get_or_create(digest=digest, defaults=described)
        for alert in alerts:
            if not stored.alerts.filter(id=alert.id).exists():
                stored.alerts.add(alert)
                log(project, actor, f"attached {stored} to the alert on {alert.series}", [alert.summary_id])
    return stored, is_new


def _unpacked(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        document = zlib.decompressobj(GZIP).decompress(body, MAX_BYTES + 1)
    except zlib.error as error:
        raise InputError(f"The gzip data is damaged: {error}.") from error
    if len(document) > MAX_BYTES:
        raise TooLargeError(f"The experiment is larger than the limit of {MAX_BYTES:,} bytes.")
    return document


def analysis_of(stored: UploadedExperiment) -> Analysis:

    return analyse(Experiment.from_json(zlib.decompress(stored.document)))


def delete_experiment(stored: UploadedExperiment, actor: str) -> None:
    with stored.project.locked():
        log(stored.project, actor, f"deleted {stored}, {stored.title}", stored.alerts.values_list("summary", flat=True))
        stored.delete()
