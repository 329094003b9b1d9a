"""What an administrator does with subscriptions."""

from typing import Any

from django.conf import settings
from django.utils import timezone

from alerts.log import log
from alerts.markup import inert
from alerts.models import Notice, Subscription
from alerts.notices.channels import understand
from alerts.notices.sending import notifying
from ingest.encryption import Secret
from ingest.errors import InputError


def save_subscription(subscription: Subscription, actor: str, url: str = "", **wishes: Any) -> Subscription:
    """Stores a new or edited one. Without a `url`, the stored one stays."""
    if url:
        url, subscription.channel = understand(url)
        subscription.url = Secret.of(url)
    elif not subscription.url:
        raise InputError("url: a subscription needs one")
    for name, value in wishes.items():
        setattr(subscription, name, value)
    if subscription.owner_domains and subscription.channel != Subscription.Channel.EMAIL:
        raise InputError("owner_domains: only an e-mail subscription can write to owners")
    with subscription.project.locked():
        verb = "changed" if subscription.id else "added"
        subscription.save()
        if url and subscription.notices.filter(due__isnull=False).update(due=timezone.now()):
            notifying.wake()
        log(subscription.project, actor, f"{verb} the subscription {subscription}")
    return subscription


def delete_subscription(subscription: Subscription, actor: str) -> None:
    with subscription.project.locked():
        subscription.delete()
        log(subscription.project, actor, f"deleted the subscription {subscription}")


def send_test(subscription: Subscription) -> Notice:
    project = subscription.project
    notice = subscription.notices.create(
        kind=Notice.Kind.TEST,
        title=f"[{project}] A test from Sheriff",
        body=f"The subscription {inert(subscription)} works.\n\n{settings.SITE_URL}{project.get_absolute_url()}",
        due=timezone.now(),
    )
    notifying.wake()
    return notice
