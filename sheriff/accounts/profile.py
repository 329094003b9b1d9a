"""A person's own account: name, password, and the other ways to sign in."""

from allauth.socialaccount.models import SocialAccount
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from sheriff.accounts.forms import ChangePasswordForm, NewPasswordForm, ProfileForm
from sheriff.accounts.providers import offered


class SignedInRequest(HttpRequest):
    user: User


def account(request: SignedInRequest) -> HttpResponse:
    user, changes_password = request.user, "new_password1" in request.POST
    profile = ProfileForm(None if changes_password else request.POST or None, instance=user)
    given = request.POST if changes_password else None
    password = ChangePasswordForm(request, given) if user.has_usable_password() else NewPasswordForm(user, given)
    if password.is_valid():
        update_session_auth_hash(request, password.save())
        messages.success(request, "Your password is changed, and you are signed out everywhere else.")
    elif profile.is_valid():
        profile.save()
        messages.success(request, "Saved.")
    else:
        connected = SocialAccount.objects.filter(user=user).values_list("provider", flat=True)
        context = {"profile": profile, "password": password, "providers": offered(request), "connected": connected}
        return render(request, "accounts/account.html", context)
    return redirect("account")


@require_POST
def disconnect(request: SignedInRequest) -> HttpResponse:
    if request.user.has_usable_password():
        named = [provider.id for provider in offered(request) if provider.id == request.POST.get("provider")]
        SocialAccount.objects.filter(user=request.user, provider__in=named).delete()
    else:
        messages.error(request, "Choose a password first, so that you can still sign in.")
    return redirect("account")
