"""Does the analyses that are owed, a batch of one branch's series at a time."""

import logging
from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from alerts.analysis.backlog import branches_behind
from alerts.analysis.causes import explain
from alerts.analysis.findings import describe_changes
from alerts.analysis.profiles import store_failure, store_profiles
from alerts.analysis.reconcile import reconcile
from alerts.analysis.stretches import detect_changed
from ingest import pending
from ingest.heirs import owe_heirs
from ingest.lineage import OFF_BRANCH, load_lineage
from ingest.outages import is_outage
from ingest.pending import Claim

logger = logging.getLogger(__name__)

BATCH_SIZE = 500
MOST_ATTEMPTS = 6
PAUSE_HOURS = 6


def analyse_owed(on_progress: Callable[[int], None] = lambda count: None) -> None:
    while claim := pending.claim(BATCH_SIZE):
        _analyse_around_failures(claim)
        on_progress(len(claim.versions))
    # A flood's last batch may have failed, or its series may have gone.
    for branch in branches_behind():
        with branch.project.locked():
            reconcile(load_lineage(branch), [], {})


def _analyse_around_failures(claim: Claim) -> None:
    """Halves a batch that fails until the series at fault stands alone, so that it stalls no other."""
    ends_workers = claim.earlier_attempts >= MOST_ATTEMPTS
    try:
        if ends_workers:
            raise RuntimeError(
                f"its analysis was cut short {MOST_ATTEMPTS} times in a row: it hung, or ran out of memory. "
                f"The first result that comes after {PAUSE_HOURS} hours has it tried again"
            )
        analyse(claim)
    except Exception as error:
        if is_outage(error):
            raise  # No series' fault: the batch stays owed.
        ids = list(claim.versions)
        if len(ids) > 1:
            _analyse_around_failures(claim.only(ids[: len(ids) // 2]))
            _analyse_around_failures(claim.only(ids[len(ids) // 2 :]))
            return
        logger.exception("The analysis of series %s failed", ids[0])
        with claim.branch.project.locked():
            for series_id in _settle(claim):
                store_failure(series_id, error, timezone.now() + timedelta(hours=PAUSE_HOURS) if ends_workers else None)


def analyse(claim: Claim) -> None:
    branch = claim.branch
    lineage = load_lineage(branch)
    stretches = detect_changed(lineage, claim.changed) if branch.alerts else []
    findings = {stretch.series.id: describe_changes(lineage, stretch) for stretch in stretches}
    explain(branch, [finding for found in findings.values() for finding in found])
    with branch.project.locked():
        if OFF_BRANCH in load_lineage(branch).ranks(lineage.revision_ids):  # A force push has come in between.
            pending.give_back(claim)
            return
        still_ours = _settle(claim)
        stretches = [stretch for stretch in stretches if stretch.series.id in still_ours]
        reconcile(lineage, stretches, findings)
        store_profiles(lineage, [stretch for stretch in stretches if stretch.has_end])
        if branch.upstream_id:  # Its results can clear a release of a regression, though no summary changes.
            branch.releases.exclude(checked=None).update(checked=None)


def _settle(claim: Claim) -> set[int]:
    """The branches downstream inherit the points, whether or not they could be analysed here."""
    still_ours = pending.settle(claim)
    owe_heirs(claim.branch, min(claim.changed.values())[0], still_ours)
    return still_ours
