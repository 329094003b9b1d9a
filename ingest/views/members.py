from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from ingest.access import ProjectRequest, project_page
from ingest.api.members import InvitationBody, MemberBody
from ingest.errors import InputError
from ingest.members import INVITATION_LIFETIME, change_role, invite, open_invitations, remove_member
from ingest.models import Membership, Role
from ingest.models.projects import MEMBER_ROLES
from ingest.pages import form_action, posted


@project_page(Role.ADMINISTRATOR, Role.ADMINISTRATOR)
@never_cache
def members(request: ProjectRequest) -> HttpResponse:
    link = ""
    if request.method == "POST":
        try:
            _, link = invite(request.project, request.user.username, **posted(request, InvitationBody))
        except InputError as error:
            messages.error(request, str(error))
    context = {
        "members": request.project.memberships.select_related("user").order_by("user__username"),
        "invitations": open_invitations().filter(project=request.project).order_by("-id"),
        "roles": MEMBER_ROLES,
        "link": link,
        "days": INVITATION_LIFETIME.days,
    }
    return render(request, "ingest/settings/members.html", context)


@form_action(Role.ADMINISTRATOR)
def set_role(request: ProjectRequest, id: int) -> str | None:
    member = get_object_or_404(request.project.memberships, id=id)
    change_role(member, posted(request, MemberBody)["role"])
    messages.success(request, f"{member.user} now has the role {member.role}.")
    return _way_out(request, member)


@form_action(Role.ADMINISTRATOR)
def remove(request: ProjectRequest, id: int) -> str | None:
    member = get_object_or_404(request.project.memberships, id=id)
    remove_member(member)
    messages.success(request, f"Removed {member.user}.")
    return _way_out(request, member)


def _way_out(request: ProjectRequest, member: Membership) -> str | None:
    """Whoever gives up their own role cannot go back to this page."""
    return reverse("home") if member.user == request.user and not request.user.is_superuser else None


@form_action(Role.ADMINISTRATOR)
def withdraw(request: ProjectRequest, id: int) -> None:
    get_object_or_404(request.project.invitations, id=id).delete()
    messages.success(request, "Withdrew the invitation.")
