"""Checks addresses and sends to them, with Apprise. It is imported late, as it is slow to load."""

import logging
import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from alerts.models import Subscription
from ingest.display import visible
from ingest.errors import InputError
from ingest.outbound.calls import Unanswered

if TYPE_CHECKING:
    from apprise import NotifyBase

Channel = Subscription.Channel
CHANNELS = {
    **dict.fromkeys(["mailto", "mailtos"], Channel.EMAIL),
    "slack": Channel.SLACK,
    **dict.fromkeys(["json", "jsons"], Channel.WEBHOOK),
}
READS_FILES = re.compile("template|pgp", re.IGNORECASE)  # Options that name a file on the server.
TIMEOUT_SECONDS = 30
SHORTEST_SECRET = 6

# Apprise's lines can quote parts of an address. They are shown with their notice, cleaned, and stay out of the log.
logging.getLogger("apprise").propagate = False
logging.getLogger("urllib3").setLevel(logging.ERROR)


def understand(address: str) -> tuple[str, str]:
    """An address in Apprise's form, and its channel. No error repeats the address."""
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        raise InputError("url: it is not an address") from None
    scheme, query = parts.scheme, parse_qsl(parts.query.replace(";", "&"), keep_blank_values=True)
    if scheme == "https" and parts.netloc in ("hooks.slack.com", "hooks.slack-gov.com"):
        url, channel = address.strip(), Channel.SLACK
    elif scheme in ("http", "https"):  # Apprise passes on the parameters that start with a minus.
        query = [(f"-{name}", value) for name, value in parse_qsl(parts.query, keep_blank_values=True)]
        url = parts._replace(scheme=scheme.replace("http", "json"), query=urlencode(query)).geturl()
        channel = Channel.WEBHOOK
    elif scheme in CHANNELS:
        url, channel = address.strip(), CHANNELS[scheme]
    else:
        raise InputError("url: it must start with https://, http://, mailto://, mailtos://, slack:// or json://")
    if any(READS_FILES.match(name.strip()) for name, _ in query):
        raise InputError("url: options that read a file on the server are not allowed")
    service = _service(url)
    if channel == Channel.EMAIL and not getattr(service, "targets", None):
        raise InputError("url: it has no valid recipient; add ?to=ADDRESS")
    return url, channel


def send(url: str, title: str, body: str, recipient: str = "") -> None:
    """Sends plain text. A `recipient` replaces all those in an e-mail address."""
    import apprise

    service = _service(url)
    if recipient:
        vars(service).update(targets=[(False, recipient)], cc=set(), bcc=set())
    sender = apprise.Apprise(asset=service.asset)
    sender.add(service)
    result = sender.notify(body, title, body_format="text", timeout=TIMEOUT_SECONDS, log_level=logging.WARNING)
    if not result:
        said = " ".join(dict.fromkeys(entry.message for entry in result.logs()))
        raise Unanswered(_without_secrets(said, url) or "It could not be sent.")


def _service(url: str) -> "NotifyBase":
    import apprise

    asset = apprise.AppriseAsset(app_id="Sheriff", app_desc="Sheriff", image_url_mask="", image_url_logo="")
    if (service := apprise.Apprise.instantiate(url, asset)) is None:
        raise InputError("url: it is incomplete or malformed; see the examples")
    return service


def _without_secrets(message: str, url: str) -> str:
    """Any piece of an address can be its secret."""
    pieces = {form for piece in re.split(r"[/?&=:@#]", url) for form in (piece, unquote(piece))}
    password = urlsplit(url).password or ""
    for piece in sorted(pieces, key=len, reverse=True):
        if len(piece) >= SHORTEST_SECRET or (piece and piece in (password, unquote(password))):
            message = message.replace(piece, "…")
    return visible(message[:300])
