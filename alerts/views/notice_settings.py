from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from alerts.api.notices import SubscriptionBody, notices_of
from alerts.models import Notice, Subscription
from alerts.notices import sending, subscriptions
from ingest.access import ProjectRequest, project_page
from ingest.errors import InputError
from ingest.models import Role
from ingest.pages import form_action, posted

NOTICES_PER_PAGE = 25


@project_page(Role.ADMINISTRATOR, Role.ADMINISTRATOR)
def notice_settings(request: ProjectRequest, id: int | None = None) -> HttpResponse:
    """With an `id`, its form edits that subscription."""
    project, fault = request.project, ""
    subscription = get_object_or_404(project.subscriptions, id=id) if id else Subscription(project=project)
    draft = dict(SubscriptionBody(subscription).data, owner_domains=", ".join(subscription.owner_domains))
    if request.method == "POST":
        try:
            wishes = posted(request, SubscriptionBody)
            wishes.setdefault("improvements", False)  # A browser leaves out an empty checkbox.
            subscriptions.save_subscription(subscription, request.user.username, **wishes)
            messages.success(request, f"You saved the subscription {subscription}.")
            return redirect("notice-settings", project.name)
        except InputError as error:
            fault, draft = str(error), request.POST.dict() | {"url": "", "id": id}
    trouble_first = notices_of(project).alias(is_fine=Q(error="")).order_by("is_fine", "-id")
    page = Paginator(trouble_first.select_related("subscription"), NOTICES_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "subscriptions": project.subscriptions.order_by("id"),
        "draft": draft,
        "fault": fault,
        "page": page,
        "is_sending": any(notice.due and notice.due <= timezone.now() for notice in page),
    }
    return render(request, "alerts/settings/notices.html", context)


@form_action(Role.ADMINISTRATOR)
def delete_subscription(request: ProjectRequest, id: int) -> str:
    subscriptions.delete_subscription(get_object_or_404(request.project.subscriptions, id=id), request.user.username)
    return redirect("notice-settings", request.project.name).url


@form_action(Role.ADMINISTRATOR)
def send_test(request: ProjectRequest, id: int) -> None:
    subscriptions.send_test(get_object_or_404(request.project.subscriptions, id=id))


@form_action(Role.ADMINISTRATOR)
def retry_notice(request: ProjectRequest, id: int) -> None:
    sending.retry(get_object_or_404(notices_of(request.project), id=id))


@project_page()
def trouble(request: ProjectRequest) -> HttpResponse:
    """The inbox's warning that notices or bugs are not getting through."""
    project = request.project
    context = {
        "notices": notices_of(project).exclude(error="").exclude(kind=Notice.Kind.TEST).count(),
        "bugs": project.bugs.exclude(error="").exclude(due=None).count(),
        "tracker": project.trackers.exclude(error="").first(),
    }
    return render(request, "alerts/bugs/trouble.html", context)
