"""Cuts a release at a revision, and opens its meta-bug."""

from alerts.bugs.outbox import add_comment, open_bug
from alerts.log import log
from alerts.markup import inert
from alerts.models import Bug, BugResolution, Release
from alerts.releases.ancestry import is_release_branch
from alerts.releases.meta_bugs import review, update_meta_bug
from ingest.branches import PULL_REQUEST_BRANCH, RELEASE_PRIORITY, TRUNKS, configure, get_branch, is_pattern, trunk
from ingest.commits import Commit, record_commits
from ingest.errors import InputError
from ingest.lineage import OFF_BRANCH, load_lineage
from ingest.lookup import find_revision
from ingest.models import Branch, Project, Revision
from ingest.pending import owe_analysis
from ingest.positions import reorder


def cut_release(project: Project, actor: str, name: str, branch: str, revision: str) -> tuple[Release, bool]:
    """Returns it, and whether it is new: the same request again changes nothing."""
    if is_pattern(branch) or PULL_REQUEST_BRANCH.fullmatch(branch):
        raise InputError("branch: it must name one branch, not a pattern or a pull request")
    with project.locked():
        if not (commit := find_revision(project, revision, "revision")):
            raise InputError(f"revision: {revision!r} does not name one known commit; send results or revisions/ first")
        if twin := project.releases.filter(name=name).first():
            if (twin.branch.name, twin.revision_id) != (branch, commit.id):
                raise InputError(f"name: {name!r} has already been cut, on {twin.branch} at {twin.revision}")
            return twin, False
        line = _prepare(get_branch(project, branch), commit)
        bug = open_bug(project, actor, f"[meta] Performance regressions in {inert(name)}", "", is_meta=True)
        release = project.releases.create(name=name, branch=line, revision=commit, fork_id=_fork(line, commit), bug=bug)
        update_meta_bug(release)
        review(project, but=release)
        log(project, actor, f"cut the release {name} on {branch} at {commit}")
        return release, True


def delete_release(release: Release, actor: str) -> None:
    """For one that was cut by mistake. Its branch keeps its settings."""
    project, bug = release.project, release.bug
    with project.locked():
        release.delete()
        bug.depends_on.clear()
        add_comment(bug, "", "The release has been deleted, so this bug is no longer kept up to date.")
        Bug.objects.filter(id=bug.id, tracker=None).update(resolution=BugResolution.INVALID)
        review(project)
        log(project, actor, f"deleted the release {release}")


def _prepare(branch: Branch, commit: Revision) -> Branch:
    """Makes it a release branch that starts from its upstream's history, unless it is a main line."""
    project = branch.project
    holders = project.branches.filter(positions__revision=commit, positions__index__isnull=False, pull_request=None)
    others = sorted(holders.exclude(id=branch.id), key=lambda each: (each.name not in TRUNKS, not each.alerts, each.id))
    upstream = branch.upstream
    if branch.name in TRUNKS or (upstream is None and branch.downstream.exists()):
        upstream = None
    elif not branch.positions.exists() and upstream not in others:
        upstream = others[0] if others else upstream
    elif upstream is None:
        upstream = trunk(project) or (others[0] if others else None)
    if upstream:
        wishes = {"upstream": upstream.name, "priority": max(branch.priority, RELEASE_PRIORITY)}
        configure(project, branch.name, None, alerts=True, **wishes)
    elif not branch.alerts:
        configure(project, branch.name, alerts=True, upstream=None)
    branch.refresh_from_db()
    if load_lineage(branch).rank(commit.id) == OFF_BRANCH:
        if not is_release_branch(branch):
            raise InputError(f"revision: {commit} is not on {branch}")
        _record(branch, commit)
    return branch


def _record(branch: Branch, commit: Revision) -> None:
    is_rootless = not load_lineage(branch).shared
    record_commits(branch, [Commit(commit.name)])
    if is_rootless:  # Results without parents or times would count as older than the cut, having arrived first.
        branch.positions.filter(revision=commit).update(arrival=-1)
        reorder(branch)
    if load_lineage(branch).rank(commit.id) == OFF_BRANCH:
        raise InputError(f"revision: {commit} is not an ancestor of the head of {branch}")
    owe_analysis(branch.series.all())


def _fork(branch: Branch, commit: Revision) -> int:
    lineage = load_lineage(branch)
    if not lineage.shared:
        return commit.id
    return int(lineage.revision_ids[min(lineage.rank(commit.id), lineage.shared - 1)])
