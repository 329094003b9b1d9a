"""Makes branches, and decides which of them raise alerts."""

import re
from fnmatch import fnmatchcase
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, RestrictedError

from ingest import bulk
from ingest.commits import Commit, record_commits
from ingest.errors import InputError
from ingest.lookup import find_revision
from ingest.models import Branch, BranchPattern, Project, Series
from ingest.pending import owe_analysis
from ingest.positions import name_head
from ingest.signals import commits_described

TRUNKS = ("main", "master")
RELEASE_PRIORITY = 10
PULL_REQUEST_BRANCH = re.compile(r"pull/([0-9]{1,9})")


def get_branch(project: Project, name: str, has_upstream: bool = False) -> Branch:
    """Call it inside the project's lock. Say `has_upstream` if the branch is about to get one."""
    sql = "SELECT * FROM ingest_branch WHERE project_id = %s AND name = %s"
    if branch := next(iter(Branch.objects.raw(sql, [project.id, name])), None):
        branch.project = project
        return branch
    branch = Branch(project=project, name=name, alerts=name in TRUNKS)
    if pull := PULL_REQUEST_BRANCH.fullmatch(name):
        branch.pull_request = int(pull[1])
    else:
        _apply_patterns(branch, list(project.branch_patterns.order_by("id")))
    branch.save()
    if name in TRUNKS and not has_upstream:
        _adopt_early_branches(branch)
    return branch


def _adopt_early_branches(new_trunk: Branch) -> None:
    """Branches and patterns that were set up before there was a trunk could not take it as their upstream."""
    project = new_trunk.project
    others = project.branches.exclude(id=new_trunk.id)
    if others.filter(name__in=TRUNKS).exists():
        return
    others.filter(configured=True, upstream=None).update(upstream=new_trunk)
    if project.branch_patterns.filter(upstream=None).update(upstream=new_trunk):
        _reapply_patterns(project)


def branch_name(name: str, pull_request: int | None) -> str:
    """A pull request gets a branch of its own whatever it calls itself, since a fork's may be named `main`."""
    return name.removeprefix("refs/heads/") if pull_request is None else f"pull/{pull_request}"


def trunk(project: Project) -> Branch | None:
    return project.branches.filter(name__in=TRUNKS).order_by("name").first()


def is_pattern(name: str) -> bool:
    return any(sign in name for sign in "*?[")  # Git allows none of these in a branch's name.


def configure(project: Project, name: str, head: str | None = None, **wishes: Any) -> Branch | BranchPattern:
    """Sets `alerts`, `priority` or `upstream` (a name) on a branch or pattern, or names a branch's head.

    The first time, alerts go on, the trunk is the upstream and a release ranks first, unless the wishes say otherwise.
    """
    name = branch_name(name, None)
    if head and is_pattern(name):
        raise InputError("head: a pattern has none")
    with project.locked():
        if "upstream" in wishes:
            wishes["upstream"] = _upstream(project, name, wishes["upstream"])
        first_time: dict[str, Any] = {"alerts": True, "upstream": None if name in TRUNKS else trunk(project)}
        first_time["priority"] = RELEASE_PRIORITY if name.startswith("release") else 0
        if is_pattern(name):
            pattern, _ = project.branch_patterns.update_or_create(
                name=name, defaults=wishes, create_defaults=first_time | wishes
            )
            _reapply_patterns(project)
            return pattern
        branch = get_branch(project, name, has_upstream=bool(wishes.get("upstream")))
        fork = find_revision(project, head, "head") if head and not branch.arrivals else None
        if fork:  # A branch without commits starts at its head.
            record_commits(branch, [Commit(fork.name)])
        elif head:
            name_head(branch, head)
        if wishes or not head or fork:
            before = _analysis_settings(branch)
            is_new = not branch.configured and not branch.alerts
            for field, value in ((first_time if is_new else {}) | wishes | {"configured": True}).items():
                setattr(branch, field, value)
            branch.save()
            if _analysis_settings(branch) != before:
                _start_afresh([branch])
        return branch


def delete(project: Project, name: str) -> bool:
    """Deletes a pattern, or a branch that has no results. Returns whether there was one."""
    name = branch_name(name, None)
    with project.locked():
        if is_pattern(name):
            deleted, _ = project.branch_patterns.filter(name=name).delete()
            _reapply_patterns(project)
            return bool(deleted)
        if not (branch := project.branches.filter(name=name).first()):
            return False
        if not deletable(project).contains(branch):
            raise InputError(f"{name} has results or is an upstream, so it stays. You can turn its alerts off.")
        try:
            branch.delete()
        except RestrictedError as error:
            raise InputError(f"{name} has a release, so it stays. You can turn its alerts off.") from error
        return True


def deletable(project: Project) -> QuerySet[Branch]:
    """The branches that have no results, and are nobody's upstream."""
    return project.branches.exclude(
        Exists(Series.objects.filter(branch=OuterRef("id")))
        | Exists(Branch.objects.filter(upstream=OuterRef("id")))
        | Exists(BranchPattern.objects.filter(upstream=OuterRef("id")))
    )


def _upstream(project: Project, name: str, upstream_name: str | None) -> Branch | None:
    if not upstream_name:
        return None
    if is_pattern(upstream_name):
        raise InputError("upstream: it must name one branch, not a pattern")
    upstream = get_branch(project, branch_name(upstream_name, None))
    if any(each.name == name for each in upstream.with_upstreams()):
        raise InputError(f"upstream: {name!r} would be downstream of itself")
    return upstream


def _reapply_patterns(project: Project) -> None:
    patterns = list(project.branch_patterns.order_by("id"))
    branches = list(project.branches.filter(configured=False, pull_request=None))
    before = {branch.id: _analysis_settings(branch) for branch in branches}
    for branch in branches:
        branch.alerts, branch.priority, branch.upstream = branch.name in TRUNKS, 0, None
        _apply_patterns(branch, patterns)
    bulk.update(branches, ["alerts", "priority", "upstream"])
    _start_afresh([branch for branch in branches if _analysis_settings(branch) != before[branch.id]])


def _start_afresh(branches: list[Branch]) -> None:
    """Their settings bear on their baselines, and on where their commits are taken to have come from."""
    owe_analysis(Series.objects.filter(branch__any=[branch.id for branch in branches]))
    if branches:
        commits_described.send(Branch, branches=branches, from_index=0)


def _apply_patterns(branch: Branch, patterns: list[BranchPattern]) -> None:
    for pattern in patterns:
        if fnmatchcase(branch.name, pattern.name):
            branch.alerts, branch.priority = pattern.alerts, pattern.priority
            branch.upstream_id = None if pattern.upstream_id == branch.id else pattern.upstream_id


def _analysis_settings(branch: Branch) -> tuple[bool, int | None]:
    return branch.alerts, branch.upstream_id
