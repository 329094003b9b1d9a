"""Projects, and who may use them."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from django.conf import settings
from django.core.validators import RegexValidator
from django.db import connection, models, transaction
from django.urls import reverse

# Django's URLValidator refuses a host without a dot, as a Jenkins on an intranet has.
web_address = RegexValidator(
    r"\Ahttps?://[^\s/\\\[\]]+(/\S*)?\Z", "Enter an address that starts with http:// or https://."
)


class Project(models.Model):
    name = models.SlugField(max_length=100, unique=True)
    description = models.CharField(max_length=200, blank=True)
    repository_url = models.CharField(max_length=500, blank=True, validators=[web_address])
    detector = models.CharField(
        max_length=20, default="default", choices=[("default", "Sheriff's"), ("ttest", "Perfherder's t-test")]
    )
    public = models.BooleanField(default=False, help_text="Anyone may read it, without signing in.")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("inbox", args=[self.name])

    def commit_url(self, revision: str) -> str:
        """GitHub, GitLab and Gitea all answer at /commit/HASH."""
        if not self.repository_url:
            return ""
        return f"{self.repository_url.rstrip('/').removesuffix('.git')}/commit/{quote(revision, safe='')}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A transaction in which nobody else changes this project.

        Every writer takes this one lock, so none can deadlock. Parse, detect and call other services outside it.
        """
        with transaction.atomic():
            if connection.features.has_select_for_update:  # SQLite's transaction is itself the lock.
                with connection.cursor() as cursor:
                    cursor.execute(f"SELECT FROM {self._meta.db_table} WHERE id = %s FOR NO KEY UPDATE", [self.id])
            yield


class Role(models.TextChoices):
    """Each role may do all that the ones above it may."""

    VIEWER = "viewer"
    UPLOAD = "upload"
    SHERIFF = "sheriff"
    ADMINISTRATOR = "administrator"

    def includes(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


MEMBER_ROLES = [(role.value, role.label) for role in (Role.VIEWER, Role.SHERIFF, Role.ADMINISTRATOR)]
TOKEN_ROLES = [(role.value, role.label) for role in (Role.UPLOAD, Role.SHERIFF, Role.ADMINISTRATOR)]


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=MEMBER_ROLES)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_member")]


class Invitation(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=20, choices=MEMBER_ROLES)
    name = models.CharField(max_length=100, blank=True, help_text="Whom it is for, as a reminder.")
    inviter = models.TextField()
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()


class Token(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="tokens")
    role = models.CharField(max_length=20, choices=TOKEN_ROLES)
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"token {self.name or self.id}"
