"""Who belongs to a project, and the one-time links by which people join it."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from ingest.access import digest
from ingest.models import Invitation, Membership, Project, Role

INVITATION_LIFETIME = timedelta(days=7)
DEAD_INVITATION = "This invitation has been used or withdrawn, or has expired. Ask for a new one."


def invite(project: Project, inviter: str, role: str, name: str = "") -> tuple[Invitation, str]:
    """Returns it with its link, which cannot be had again: only a hash is stored."""
    key = secrets.token_urlsafe(32)
    expires = timezone.now() + INVITATION_LIFETIME
    invitation = project.invitations.create(inviter=inviter, role=role, name=name, digest=digest(key), expires=expires)
    return invitation, settings.SITE_URL + reverse("join", args=[key])


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires__gt=timezone.now())


def find_invitation(key: str) -> Invitation:
    if not (invitation := open_invitations().select_related("project").filter(digest=digest(key)).first()):
        raise Http404(DEAD_INVITATION)
    return invitation


def accept(invitation: Invitation, user: User) -> None:
    """Uses the invitation up. A new user is saved only if that works, and a member's role is never lowered."""
    with invitation.project.locked():
        if not open_invitations().filter(id=invitation.id).delete()[0]:
            raise Http404(DEAD_INVITATION)
        if user.pk is None:
            user.save()
        member, _ = invitation.project.memberships.get_or_create(user=user, defaults={"role": invitation.role})
        if not Role(member.role).includes(Role(invitation.role)):
            change_role(member, invitation.role)


def change_role(member: Membership, role: str) -> None:
    with member.project.locked():
        member.role = role
        Membership.objects.filter(id=member.id).update(role=role)
        if role != Role.ADMINISTRATOR:
            _withdraw_invitations(member)


def remove_member(member: Membership) -> None:
    with member.project.locked():
        member.delete()
        _withdraw_invitations(member)


def _withdraw_invitations(member: Membership) -> None:
    """Otherwise a former administrator could come back through a link of their own."""
    member.project.invitations.filter(inviter=member.user.username).delete()
