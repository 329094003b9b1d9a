from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from abtests.models import Check, PullRequest
from ingest.models import Project


def pulls_of(project: Project) -> QuerySet[PullRequest]:
    found = PullRequest.objects.filter(branch__project=project, latest__isnull=False).order_by("-checked", "-id")
    return found.select_related("branch__project", "latest__revision").defer("latest__base_files", "latest__ancestors")


def check_of(pull: PullRequest, revision: str | None) -> Check:
    checks = pull.checks.select_related("revision")
    return (
        get_object_or_404(checks, revision__name=revision) if revision else get_object_or_404(checks, id=pull.latest_id)
    )
