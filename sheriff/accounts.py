"""The links that `sheriff serve` and `sheriff demo` print. There is no default password."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.core import signing
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

LINK_LIFETIME = timedelta(days=1)


def setup_link() -> str | None:
    """A link to create the administrator, which is dead once there is one."""
    return None if _has_administrator() else _link("setup", "")


def demo_link(user: User) -> str:
    return _link("enter-demo", user.username)


def _has_administrator() -> bool:
    return User.objects.filter(is_superuser=True).exists()


def _link(view_name: str, content: str) -> str:
    return settings.SITE_URL + reverse(view_name, args=[signing.dumps(content, salt=view_name).replace(":", ".")])


def _content(view_name: str, key: str) -> str:
    try:
        return signing.loads(key.replace(".", ":"), salt=view_name, max_age=LINK_LIFETIME)
    except signing.BadSignature as error:
        raise Http404("This link has expired. Start Sheriff again for a new one.") from error


@login_not_required
@transaction.atomic
def set_up(request: HttpRequest, key: str) -> HttpResponse:
    _content("setup", key)
    if _has_administrator():
        raise Http404("This link has been used.")
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "sheriff/setup.html", {"form": form})
    form.instance.is_superuser = True
    login(request, form.save())
    return redirect("home")


@login_not_required
def enter_demo(request: HttpRequest, key: str) -> HttpResponse:
    if not settings.DEMO:
        raise Http404
    login(request, get_object_or_404(User, username=_content("enter-demo", key)))
    return redirect("home")
