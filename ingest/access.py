"""Who may do what in a project: people by membership, programs by token."""

import hashlib
import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import AnonymousUser, User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from ingest.models import Project, Role, Token

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
Caller = User | AnonymousUser | Token


def create_token(project: Project, role: str, name: str = "") -> tuple[Token, str]:
    """Returns it with its secret, which cannot be had again: only its hash is stored."""
    secret = f"sheriff_{secrets.token_urlsafe(32)}"
    return Token.objects.create(project=project, role=role, name=name, digest=digest(secret)), secret


def find_token(secret: str) -> Token | None:
    """In plain SQL, as every upload starts with it."""
    sql = """
        SELECT project.*, token.id AS token_id, token.role AS token_role, token.name AS token_name
        FROM ingest_token token JOIN ingest_project project ON project.id = token.project_id WHERE token.digest = %s
    """
    row: Any = next(iter(Project.objects.raw(sql, [digest(secret)])), None)
    return row and Token(id=row.token_id, project=row, role=row.token_role, name=row.token_name)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()  # 256 random bits need no slow hash.


def visible_projects(caller: Caller) -> QuerySet[Project]:
    """Those that the caller has a role in."""
    if isinstance(caller, Token):
        return Project.objects.filter(id=caller.project_id)
    if caller.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(memberships__user_id=caller.pk or 0)


def enter(caller: Caller, project_name: str, needed: Role, members_only: bool) -> tuple[Project, Role | None]:
    """The project and the caller's role in it. To an outsider, a private project does not exist.

    The public has no role, and may do what a viewer may unless that is for `members_only`.
    """
    project, role = _find(caller, project_name)
    if project is None or not (role or project.public):
        raise Http404(f"There is no project {project_name!r} that you can see.")
    if role is None and (members_only or needed != Role.VIEWER):
        raise PermissionDenied("This is for the project's members.")
    if role and not role.includes(needed):
        raise PermissionDenied(f"This needs the role {needed}, and yours is {role}.")
    return project, role


def _find(caller: Caller, project_name: str) -> tuple[Project | None, Role | None]:
    if isinstance(caller, Token):
        return (caller.project, Role(caller.role)) if caller.project.name == project_name else (None, None)
    project = Project.objects.filter(name=project_name).first()
    if caller.is_superuser:
        return project, Role.ADMINISTRATOR
    member = project.memberships.filter(user_id=caller.pk).first() if project and caller.pk else None
    return project, Role(member.role) if member else None


class ProjectRequest(HttpRequest):
    """What `project_page` makes of a request. The user is anonymous only when reading a public project."""

    user: User
    project: Project
    is_member: bool
    may_triage: bool
    may_administer: bool


Page = Callable[..., HttpResponseBase]


def project_page(read: Role = Role.VIEWER, write: Role = Role.SHERIFF) -> Callable[[Page], Page]:
    """Guards a view under /p/PROJECT/, which finds the project on the request. Nothing under settings/ is public."""
    write = write if write.includes(read) else read  # A view may answer a POST with its page.

    def guard(view: Page) -> Page:
        @login_not_required
        @wraps(view)
        def guarded(request: ProjectRequest, project: str, **arguments: Any) -> HttpResponseBase:
            reads = request.method in SAFE_METHODS
            members_only = not reads or request.path_info.startswith(f"/p/{project}/settings/")
            try:
                request.project, role = enter(request.user, project, read if reads else write, members_only)
            except (Http404, PermissionDenied):
                if request.user.is_authenticated:
                    raise
                return redirect_to_login(request.get_full_path())
            request.is_member = role is not None
            request.may_triage = role is not None and role.includes(Role.SHERIFF)
            request.may_administer = role == Role.ADMINISTRATOR
            return view(request, **arguments)

        return guarded

    return guard
