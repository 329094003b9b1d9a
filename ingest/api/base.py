from typing import Any

from rest_framework import generics, serializers
from rest_framework.request import Request

from ingest.access import SAFE_METHODS, enter
from ingest.api.auth import caller
from ingest.models import Project, Role


class ProjectView(generics.GenericAPIView):
    """An endpoint under /api/v1/projects/PROJECT/, which only the project's members and tokens reach."""

    read_role, write_role = Role.VIEWER, Role.SHERIFF
    project: Project
    actor: str  # The caller's name in the log.

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        needed = self.read_role if request.method in SAFE_METHODS else self.write_role
        self.project, _ = enter(caller(request), kwargs["project"], needed)
        self.actor = str(caller(request))

    def validated(self, serializer: type[serializers.BaseSerializer], data: Any, **options: Any) -> Any:
        checked = serializer(data=data, context={"project": self.project}, **options)
        checked.is_valid(raise_exception=True)
        return checked.validated_data
