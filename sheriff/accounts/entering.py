"""The pages for people who are not signed in yet."""

from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache

from ingest.members import accept, find_invitation
from ingest.models import Project
from sheriff.accounts import attempts
from sheriff.accounts.forms import NewPasswordForm, NewUserForm, SignInForm
from sheriff.accounts.links import has_administrator, link_content
from sheriff.accounts.providers import offered


class SignIn(auth_views.LoginView):
    form_class = SignInForm
    template_name = "accounts/sign_in.html"
    redirect_authenticated_user = True

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        public = Project.objects.filter(public=True).order_by("name")
        return super().get_context_data(providers=offered(self.request), public=public, **context)

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, attempts.TOO_MANY):
            response.status_code, response["Retry-After"] = 429, attempts.WINDOW.seconds
        return response


class Recover(auth_views.PasswordResetConfirmView):
    form_class = NewPasswordForm
    template_name = "accounts/recover.html"
    post_reset_login = True
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        attempts.forgive(form.user.username)
        return super().form_valid(form)


@login_not_required
@never_cache
def join(request: HttpRequest, key: str) -> HttpResponse:
    """Only a POST uses the invitation up, since chat programs open links to preview them."""
    invitation = find_invitation(key)
    form = NewUserForm(request.POST or None)
    if request.method == "POST" and isinstance(request.user, User):
        accept(invitation, request.user)
    elif form.is_valid():
        accept(invitation, user := form.save(commit=False))
        login(request, user)
    else:
        context = {"invitation": invitation, "form": form, "providers": offered(request), "next": request.path}
        return render(request, "accounts/join.html", context)
    return redirect(invitation.project)


@login_not_required
@never_cache
def set_up(request: HttpRequest, key: str) -> HttpResponse:
    link_content("setup", key)
    _require_no_administrator()
    form = NewUserForm(request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/setup.html", {"form": form})
    form.instance.is_superuser = True
    with transaction.atomic():
        # There is no user to lock yet, so two who use the link at once queue on a row that always exists.
        ContentType.objects.select_for_update().get(app_label="auth", model="user")
        _require_no_administrator()
        user = form.save()
    login(request, user)
    return redirect("home")


def _require_no_administrator() -> None:
    if has_administrator():
        raise Http404("This link has been used.")


@login_not_required
def enter_demo(request: HttpRequest, key: str) -> HttpResponse:
    if not settings.DEMO:
        raise Http404
    login(request, get_object_or_404(User, username=link_content("enter-demo", key)))
    return redirect("home")
