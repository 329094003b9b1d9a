"""The links that commands on the server print."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.http import Http404
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

LINK_LIFETIME = timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT)


def setup_link() -> str | None:
    """A link to create the administrator, which is dead once there is one."""
    return None if has_administrator() else _link("setup", "")


def demo_link(user: User) -> str:
    return _link("enter-demo", user.username)


def recovery_link(user: User) -> str:
    """A link to choose a password, which is dead once the password changes or its owner signs in."""
    arguments = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return settings.SITE_URL + reverse("recover", args=arguments)


def has_administrator() -> bool:
    return User.objects.filter(is_superuser=True).exists()


def _link(view_name: str, content: str) -> str:
    return settings.SITE_URL + reverse(view_name, args=[signing.dumps(content, salt=view_name).replace(":", ".")])


def link_content(view_name: str, key: str) -> str:
    try:
        return signing.loads(key.replace(".", ":"), salt=view_name, max_age=LINK_LIFETIME)
    except signing.BadSignature as error:
        raise Http404("This link has expired. Start Sheriff again for a new one.") from error
