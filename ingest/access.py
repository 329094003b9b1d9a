"""Who may do what in a project: people by membership, programs by token."""

import hashlib
import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from ingest.models import Project, Role, Token

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def create_token(project: Project, role: str, name: str = "") -> tuple[Token, str]:
    """Returns it with its secret, which cannot be had again: only its hash is stored."""
    secret = f"sheriff_{secrets.token_urlsafe(32)}"
    return Token.objects.create(project=project, role=role, name=name, digest=_digest(secret)), secret


def find_token(secret: str) -> Token | None:
    return Token.objects.select_related("project").filter(digest=_digest(secret)).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()  # 256 random bits need no slow hash.


def visible_projects(caller: User | AnonymousUser | Token) -> QuerySet[Project]:
    if isinstance(caller, Token):
        return Project.objects.filter(id=caller.project_id)
    if caller.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(memberships__user_id=caller.pk or 0)


def enter(caller: User | AnonymousUser | Token, project_name: str, needed: Role) -> tuple[Project, Role]:
    """The project and the caller's role in it. To an outsider, a project does not exist."""
    if isinstance(caller, Token):
        project = caller.project if caller.project.name == project_name else None
    else:
        project = visible_projects(caller).filter(name=project_name).first()
    if project is None:
        raise Http404(f"There is no project {project_name!r} that you can see.")
    if isinstance(caller, Token):
        role = Role(caller.role)
    else:
        role = Role.ADMINISTRATOR if caller.is_superuser else Role(project.memberships.get(user_id=caller.pk).role)
    if not role.includes(needed):
        raise PermissionDenied(f"This needs the role {needed}, and yours is {role}.")
    return project, role


class ProjectRequest(HttpRequest):
    """What `project_page` makes of a request."""

    user: User
    project: Project
    may_triage: bool
    may_administer: bool


Page = Callable[..., HttpResponseBase]


def project_page(read: Role = Role.VIEWER, write: Role = Role.SHERIFF) -> Callable[[Page], Page]:
    """Guards a view under /p/PROJECT/. The view finds the project on the request."""

    def guard(view: Page) -> Page:
        @wraps(view)
        def guarded(request: ProjectRequest, project: str, **arguments: Any) -> HttpResponseBase:
            request.project, role = enter(request.user, project, read if request.method in SAFE_METHODS else write)
            request.may_triage = role.includes(Role.SHERIFF)
            request.may_administer = role.includes(Role.ADMINISTRATOR)
            return view(request, **arguments)

        return guarded

    return guard
