from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from ingest.access import ProjectRequest, create_token, project_page
from ingest.api.projects import TokenBody
from ingest.errors import InputError
from ingest.models import Role
from ingest.models.projects import TOKEN_ROLES
from ingest.pages import form_action, posted


@project_page(Role.ADMINISTRATOR, Role.ADMINISTRATOR)
@never_cache
def tokens(request: ProjectRequest) -> HttpResponse:
    """A new token is in the answer to the form itself, since a redirect would have to store it on the way."""
    secret = ""
    if request.method == "POST":
        try:
            _, secret = create_token(request.project, **posted(request, TokenBody))
        except InputError as error:
            messages.error(request, str(error))
    context = {"tokens": request.project.tokens.order_by("-id"), "roles": TOKEN_ROLES, "secret": secret}
    return render(request, "ingest/settings/tokens.html", context)


@form_action(Role.ADMINISTRATOR)
def revoke(request: ProjectRequest, id: int) -> None:
    token = get_object_or_404(request.project.tokens, id=id)
    messages.success(request, f"Revoked {token}.")
    token.delete()
