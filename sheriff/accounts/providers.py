"""Signing in through GitHub or OpenID Connect. django-allauth speaks the protocols, and this says who gets in."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn
from urllib.parse import urlsplit

from allauth.account.adapter import get_adapter as get_account_adapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import resolve
from requests import RequestException

from ingest.members import accept, find_invitation
from ingest.models import Invitation

logger = logging.getLogger(__name__)


class Provider(NamedTuple):
    id: str
    name: str
    url: str


def offered(request: HttpRequest) -> list[Provider]:
    providers = get_adapter().list_providers(request)
    return [Provider(each.sub_id, each.name, each.get_login_url(request)) for each in providers]


def provider_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """One of allauth's views, which fail on a provider that is not set up or does not answer."""

    @login_not_required
    def guarded(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            return view(request, **arguments)
        except SocialApp.DoesNotExist:
            raise Http404("This way to sign in is not set up.") from None
        except RequestException as error:
            Adapter().on_authentication_error(request, None, exception=error)

    return guarded


class Adapter(DefaultSocialAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return False

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """A stranger needs an invitation. A matching name or e-mail address proves nothing."""
        if sociallogin.state.get("process") == "connect" and request.user.is_authenticated:
            return
        if sociallogin.is_existing:
            if not sociallogin.user.is_active:
                _refuse(request, "This account is disabled.")
            return
        if not (invitation := _invitation_at(sociallogin.state.get("next", ""))):
            _refuse(request, "Sheriff does not know that account. Ask for an invitation, or sign in and connect it.")
        user = sociallogin.user
        user.username = get_account_adapter().generate_unique_username([user.username, user.first_name, "user"])
        user.set_unusable_password()
        with transaction.atomic():
            accept(invitation, user)
            sociallogin.connect(request, user)
        sociallogin.state |= {"process": "login", "next": invitation.project.get_absolute_url()}

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return redirect("account").url

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> NoReturn:
        if exception:
            logger.warning("Signing in through a provider failed: %s", exception)
        _refuse(request, "Signing in there was cancelled, or failed. Try again.")


def _invitation_at(address: str) -> Invitation | None:
    try:
        page = resolve(urlsplit(address).path)
        return find_invitation(page.kwargs["key"]) if page.url_name == "join" else None
    except Http404:
        return None


def _refuse(request: HttpRequest, reason: str) -> NoReturn:
    messages.error(request, reason)
    raise ImmediateHttpResponse(redirect("account" if request.user.is_authenticated else "login"))
