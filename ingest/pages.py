"""What the pages of all apps share: forms that post, say what happened, and go back."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST
from rest_framework.serializers import BaseSerializer, ListField

from ingest.access import Page, ProjectRequest, project_page
from ingest.api.errors import first_fault
from ingest.errors import InputError
from ingest.models import Role


def form_action(role: Role = Role.SHERIFF) -> Callable[[Callable[..., str | None]], Page]:
    """A view that takes a form, and returns where to go next or None to go back. Bad input becomes a message."""

    def decorate(action: Callable[..., str | None]) -> Page:
        @project_page(write=role)
        @require_POST
        @wraps(action)
        def view(request: ProjectRequest, **arguments: Any) -> HttpResponse:
            destination = None
            try:
                destination = action(request, **arguments)
            except InputError as error:
                messages.error(request, str(error))
            return HttpResponseRedirect(destination or _origin(request), status=303)

        return view

    return decorate


def _origin(request: ProjectRequest) -> str:
    page = request.headers.get("Referer", "")
    return page if url_has_allowed_host_and_scheme(page, request.get_host()) else request.project.get_absolute_url()


def posted(request: ProjectRequest, serializer: type[BaseSerializer]) -> dict[str, Any]:
    """Checks a form with the serializer that the API uses for the same job. A field that is left out stays out."""
    fields = serializer().fields  # type: ignore[attr-defined]
    data: dict[str, Any] = {}
    for name in fields.keys() & request.POST.keys():
        if isinstance(fields[name], ListField):
            data[name] = " ".join(request.POST.getlist(name)).replace(",", " ").split()
        else:
            data[name] = request.POST[name] or (None if fields[name].allow_null else "")
    return validated(request, serializer, data)


def validated(request: ProjectRequest, serializer: type[BaseSerializer], data: Any) -> dict[str, Any]:
    """Raises InputError with the first fault."""
    checked = serializer(data=data, context={"project": request.project})
    if not checked.is_valid():
        raise InputError(": ".join(filter(None, first_fault(checked.errors))))
    return checked.validated_data
