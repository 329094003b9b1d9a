"""Makes and finds projects."""

import re
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError

from ingest.errors import InputError
from ingest.models import Project, Series
from ingest.pending import owe_analysis


def create_project(name: str, **settings: Any) -> Project:
    project = Project(name=name, **settings)
    _check(project)
    project.save()
    return project


def find_project(name: str) -> Project:
    if not (project := Project.objects.filter(name=name).first()):
        raise InputError(f"There is no project {name!r}. `sheriff project create {name}` makes it.")
    return project


def configure_project(project: Project, **settings: Any) -> None:
    detector = project.detector
    for field, value in settings.items():
        setattr(project, field, value)
    _check(project)
    with project.locked():
        project.save(update_fields=settings)
        if project.detector != detector:
            owe_analysis(Series.objects.filter(branch__project=project))


def delete_project(project: Project) -> None:
    with project.locked():
        if Series.objects.filter(branch__project=project).exists():
            raise InputError(f"{project} has results, and only a project without any can be deleted.")
        project.delete()


def learn_repository(project: Project, url: str) -> None:
    """Takes CI's word for where commits can be seen, if nobody has said. It only ever makes links."""
    if url and not project.repository_url and "@" not in urlsplit(url).netloc:
        Project.objects.filter(id=project.id, repository_url="").update(repository_url=url)


def _check(project: Project) -> None:
    try:
        project.full_clean()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise InputError(f"{field}: {messages[0]}") from error
    if re.match(r"https?://[^/]*@", project.repository_url):
        raise InputError("repository_url: everyone who reads the project sees it, so leave out the name and password")
