"""A caller shows a token, or is signed in."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from ingest.access import Caller, find_token
from ingest.models import Token


def bearer_secret(request: HttpRequest) -> str | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Token] | None:
        if (secret := bearer_secret(request)) is None:
            return None
        if not (token := find_token(secret)):
            raise AuthenticationFailed("The token is not valid.")
        return AnonymousUser(), token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class CookieAuthentication(SessionAuthentication):
    def enforce_csrf(self, request: Request) -> None:
        """On Django's own request. REST framework's would offer any JSON body as a form, even a list."""
        super().enforce_csrf(request._request)  # type: ignore[arg-type]


class CookieScheme(SessionScheme):
    target_class = CookieAuthentication  # type: ignore[assignment]


class IsKnown(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return request.auth is not None or request.user.is_authenticated


def caller(request: Request) -> Caller:
    return request.auth if isinstance(request.auth, Token) else request.user
