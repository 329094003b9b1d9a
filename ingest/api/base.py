from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.http import Http404
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import generics, serializers
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request

from ingest.access import SAFE_METHODS, enter
from ingest.api.auth import caller
from ingest.models import Project, Role


class ProjectView(generics.GenericAPIView):
    """An endpoint under /api/v1/projects/PROJECT/, for the project's members and tokens.

    Of a public project, anyone may read what a viewer may, unless it is for `members_only`.
    """

    permission_classes = ()  # `initial` decides, once it knows the project.
    read_role, write_role = Role.VIEWER, Role.SHERIFF
    members_only = False
    project: Project
    role: Role | None
    actor: str  # The caller's name in the log.

    @property
    def filter_backends(self) -> Any:  # type: ignore[override]
        """Asking a view without filters for its queryset would put a warning in the schema."""
        return [DjangoFilterBackend] if hasattr(self, "filterset_class") else []

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        who, reads = caller(request), request.method in SAFE_METHODS
        needed = self.read_role if reads else self.write_role
        try:
            self.project, self.role = enter(who, kwargs["project"], needed, self.members_only or not reads)
        except (Http404, PermissionDenied):
            if isinstance(who, AnonymousUser):
                raise NotAuthenticated from None
            raise
        request._request.is_member = self.role is not None  # type: ignore[attr-defined]
        self.actor = str(who)

    def validated(self, serializer: type[serializers.BaseSerializer], data: Any, **options: Any) -> Any:
        checked = serializer(data=data, context={"project": self.project}, **options)
        checked.is_valid(raise_exception=True)
        return checked.validated_data
