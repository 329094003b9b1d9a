"""Judges a change against its base. A pull request's question is kept, so that its answer can be kept up to date."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.db.models import F, QuerySet
from django.utils import timezone

from abtests.comparing import wording
from abtests.comparing.bases import Base, find_base, nearest_known
from abtests.comparing.compare import compare
from abtests.comparing.model import FileRuns, Report
from abtests.comparing.places import Place, find_place
from abtests.models import Check, PullRequest
from abtests.pulls.base_files import read_base_files
from abtests.pulls.chore import publishing
from abtests.pulls.evidence import with_reruns
from abtests.pulls.freshness import stamp_of, watch
from ingest.branches import branch_name
from ingest.errors import InputError
from ingest.models import Project
from ingest.parameters import Parameters

QUESTION = ("head", "base", "target", "ancestors", "merge_base", "base_files", "strict")


class Answer(NamedTuple):
    report: Report
    pull: PullRequest | None
    warnings: list[str]


def run_check(
    project: Project,
    revision: str,
    branch: str = "",
    pull_request: int | None = None,
    files: Sequence[tuple[str, bytes]] = (),
    parameters: Parameters | None = None,
    **question: Any,
) -> Answer:
    """`question` has fields of a Check. `parameters` say how to read the base's `files`."""

    if files and question.get("base"):
        raise InputError("base: give a base or its files, not both")
    new = find_place(project, revision, "revision", branch_name(branch, pull_request), as_change=True)
    check, warnings = Check(revision=new.revision, **question), list[str]()
    if check.base and not check.ancestors:  # A branch moves on, and the start of a hash can become ambiguous.
        check.base = find_place(project, check.base, "base").revision.name
    if check.base and _find_base(check, new).place == new:
        raise InputError(f"base: {new.revision} is the change itself, so its runs would be compared with themselves")
    own_files = read_base_files(new, files, parameters or Parameters(), warnings) if files else []
    if new.branch.pull_request is None:
        check.base_files = [own_files]
        report = report_of(check, new)
        return Answer(report, None, warnings + _target_warnings(check, report))
    with project.locked():
        pull, _ = PullRequest.objects.update_or_create(branch=new.branch, defaults={"checked": timezone.now()})
        stored, _ = Check.objects.get_or_create(pull=pull, revision=new.revision)
        check.id, check.pull = stored.id, pull
        check.base_files = [] if check.base else _merged(stored.base_files, own_files, new)
        check.save(update_fields=QUESTION)
        if not pull.latest_id or is_later(check, pull.latest):
            PullRequest.objects.filter(id=pull.id).update(latest=check)
    report = refresh(check)
    PullRequest.objects.filter(id=pull.id).update(due=timezone.now(), failures=0)
    publishing.wake()
    return Answer(report, pull, warnings + _target_warnings(check, report))


def _target_warnings(check: Check, report: Report) -> list[str]:
    """An unknown target is not refused, since a CI's variable may rightly name a branch that nobody measures."""
    if check.base or not check.target or report.new.branch.project.branches.filter(name=check.target).exists():
        return []
    if any(row.same_job for row in report.rows):
        used = "The base was taken from its files."
    elif report.base:
        used = f"The base used is {report.base.revision} on {report.base.branch.name}."
    else:
        used = "No base was found."
    return [f"The project has no branch {check.target!r} to be the target. {used}"]


def _merged(earlier: list[list[Any]], own: list[FileRuns], new: Place) -> list[list[Any]]:
    """Other jobs' files stay. An earlier one of this job goes, and so does one that matched nothing."""
    if not own:
        return earlier
    keys, known = {each.key for each in own}, set(new.branch.series.values_list("key", flat=True))
    held = [{each[0] for each in job} for job in earlier]
    return [job for job, its in zip(earlier, held, strict=True) if its & known and not its & keys] + [own]


def pushes(pull: PullRequest) -> QuerySet[Check]:
    """Newest first, by the order of its branch. Those that a force push dropped come last."""
    checks = pull.checks.filter(revision__positions__branch=pull.branch_id).select_related("revision")
    placed = checks.annotate(index=F("revision__positions__index")).defer("base_files", "ancestors")
    return placed.order_by(F("index").desc(nulls_last=True), "-revision__time", "-revision_id")


def is_later(check: Check, other: Check | None) -> bool:
    if other is None:
        return True
    order = list(pushes(check.pull).filter(id__in=[check.id, other.id]).values_list("id", flat=True))
    return order[0] == check.id


def _find_base(check: Check, new: Place) -> Base:
    if not check.base:
        return find_base(new, check.target, check.ancestors, check.merge_base)
    project = new.branch.project
    if not project.revisions.filter(name=check.base).exists():
        return nearest_known(new, [check.base, *check.ancestors])
    return Base(find_place(project, check.base, "base"), [])


def report_of(check: Check, new: Place | None = None, base: Base | None = None) -> Report:

    new = new or Place(check.pull.branch, check.revision)
    files = [FileRuns(*each) for job in check.base_files for each in job]
    base = base or _find_base(check, new)
    report = compare(new, base.place, files=files, strict=check.strict)
    return with_reruns(replace(report, unmeasured_base=base.unmeasured))


def refresh(check: Check) -> Report:
    """Works out a stored check's answer, and keeps its gist."""
    new = Place(check.pull.branch, check.revision)
    base = _find_base(check, new)
    check.watched = watch(new, base)
    check.stamp = stamp_of(check)  # Before the points are read, so that one that arrives meanwhile makes it stale.
    report = report_of(check, new, base)
    check.outcome, check.headline = report.outcome, wording.headline(report)
    check.save(update_fields=["watched", "stamp", "outcome", "headline"])
    return report
