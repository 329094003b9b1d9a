"""Walks every URL as everybody. A new URL gets the strictest rule that fits it, unless it is named here."""

import re

import pytest
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.urls import path

from ingest.access import create_token
from ingest.projects import configure_project, create_project
from sheriff import urls
from tests.security.walking import Walker, discover
from tests.support.furnished import ADDRESS, CONTENT, CREDENTIAL, MARKUP, SETTING

# Outside projects, all else needs a sign-in or a token.
OPEN = re.compile(r"healthz|readyz|\^api/|accounts/(login|setup|demo|join|recover|github|oidc)/.*")
# In a project, reading needs a viewer and writing a sheriff, but for these.
ADMINISTERED = r"(settings/)?(members|invitations|tokens|trackers?|subscriptions|notices|suites)/.*"
ADMINISTRATOR_WRITES = re.compile(rf"{ADMINISTERED}|settings/general/publish/|autopilot/")
ADMINISTRATOR_READS = re.compile(ADMINISTERED)
SHERIFF_READS = re.compile(r"reruns/(new|cost)/")
UPLOAD_WRITES = re.compile(r"results/|revisions/|checks/|experiments/|plan/|jobs/<slug:key>/")
# Of what a viewer reads, the public does not read these.
MEMBERS_READ = re.compile(r"settings/.*|branches/|autopilot/|reruns/<id:id>/(log|runs)/.*")
RANKS = ["viewer", "upload", "sheriff", "administrator"]


def needed_role(call):
    if call.method == "GET":
        rules = {"administrator": ADMINISTRATOR_READS, "sheriff": SHERIFF_READS}
    else:
        rules = {"administrator": ADMINISTRATOR_WRITES, "upload": UPLOAD_WRITES if call.is_api else None}
    default = "viewer" if call.method == "GET" else "sheriff"
    return next((role for role, rule in rules.items() if rule and rule.fullmatch(call.tail)), default)


def member(project, role, **options):
    user = User.objects.create_user(f"{project.name}-{role}")
    project.memberships.create(user=user, role=role)
    return Walker(user, **options)


def outsiders():
    other = create_project("other")
    return {
        "signed out": Walker(),
        "a wrong token": Walker(token="sheriff_wrong"),
        "another project's administrator": member(other, "administrator"),
        "another project's token": Walker(token=create_token(other, "administrator")[1]),
    }


def faults(walker, calls, is_right, unseen=(), **options):
    """Each call whose answer breaks the rule, or one that holds for all."""
    found = []
    for call in calls:
        answer = walker.call(call, **options)
        broken = [f"shows {word}" for word in (CREDENTIAL, *unseen) if word in answer.text]
        if answer.status >= 500 or not is_right(call, answer):
            broken.append(f"gives {answer.status}{' and writes' * answer.wrote}")
        if MARKUP in answer.text and "html" in answer.headers["Content-Type"]:
            broken.append("takes a user's text for markup")
        if "default-src 'self'" not in answer.headers.get("Content-Security-Policy", ""):
            broken.append("has no content security policy")
        found += [f"{call} {fault}" for fault in broken]
    return found


def project_calls():
    return [call for call in discover() if call.in_project]


def is_shut_out(call, answer):
    return (answer.wants_sign_in or answer.status == 404) and not answer.wrote


def test_to_outsiders_a_private_project_does_not_exist(furnished):
    for who, walker in outsiders().items():

        def is_right(call, answer, walker=walker):
            return is_shut_out(call, answer) and answer.status == walker.call(call, "nothing").status

        assert faults(walker, project_calls(), is_right, [CONTENT, SETTING, ADDRESS]) == [], who


def test_outside_projects_only_the_doors_are_open(furnished):
    def is_right(call, answer):
        return answer.wants_sign_in or answer.status == 405 or (OPEN.fullmatch(call.route) and not answer.wrote)

    calls = [call for call in discover() if not call.in_project]
    for who, walker in outsiders().items():
        rule = is_right if who in ("signed out", "a wrong token") else lambda call, answer: True
        assert faults(walker, calls, rule, [CONTENT, SETTING, ADDRESS, '"web"', "/p/web/"]) == [], who


@pytest.mark.parametrize(
    ("kind", "role"),
    [("member", role) for role in RANKS if role != "upload"] + [("token", role) for role in RANKS[1:]],
)
def test_each_role_can_do_its_own_and_no_more(furnished, kind, role):
    project = furnished.project
    walker = member(project, role) if kind == "member" else Walker(token=create_token(project, role)[1])

    def is_right(call, answer):
        if kind == "token" and not call.is_api:
            return answer.wants_sign_in
        if RANKS.index(role) >= RANKS.index(needed_role(call)):
            allowed = answer.status != 403 and not answer.wants_sign_in
            return allowed and not (call.method == "GET" and answer.wrote)
        return answer.status in (403, 405) and not answer.wrote

    assert faults(walker, project_calls(), is_right, [furnished.token]) == []


def test_an_id_from_one_project_opens_nothing_through_another(furnished):
    def is_right(call, answer):
        return "<" not in call.tail or not (answer.wrote or 200 <= answer.status < 300)

    walker = outsiders()["another project's administrator"]
    assert faults(walker, project_calls(), is_right, [CONTENT, SETTING, ADDRESS], project="other") == []


def test_the_public_reads_what_a_viewer_does_but_for_settings_and_addresses(furnished):
    configure_project(furnished.project, public=True)
    viewer, strangers = member(furnished.project, "viewer"), outsiders()
    seen_by_viewer = {call: viewer.call(call) for call in project_calls() if call.method == "GET"}
    for word in (CONTENT, SETTING, ADDRESS):  # So there is something to hide.
        assert any(word in answer.text for answer in seen_by_viewer.values())

    def is_right(call, answer):
        is_personal = call.tail == "mine/"
        if call.method == "GET" and needed_role(call) == "viewer" and not MEMBERS_READ.fullmatch(call.tail):
            return (is_personal or answer.status == seen_by_viewer[call].status) and not answer.wrote
        return (answer.wants_sign_in or answer.status in (403, 405)) and not answer.wrote

    for who in ("signed out", "another project's administrator"):
        assert faults(strangers[who], project_calls(), is_right, [SETTING, "planted.address"]) == [], who
    api_calls = [call for call in project_calls() if call.is_api]
    assert faults(strangers["another project's token"], api_calls, is_shut_out) == []


def test_no_other_site_can_post_in_a_members_name(furnished):
    walker = member(furnished.project, "administrator", enforce_csrf_checks=True)
    writes = [call for call in discover() if call.method != "GET" and call.route != "^api/"]
    assert faults(walker, writes, lambda call, answer: answer.status == 403 and not answer.wrote) == []


@pytest.mark.parametrize("method", ["HEAD", "OPTIONS"])
def test_the_rarer_methods_neither_fail_nor_write(furnished, method):
    calls = {call._replace(method=method) for call in project_calls()}
    assert faults(member(furnished.project, "viewer"), calls, lambda call, answer: not answer.wrote) == []
    assert faults(Walker(), calls, is_shut_out) == []


@pytest.mark.parametrize("junk", ["\0", "9" * 30, "-1", "nan", MARKUP])
def test_no_page_fails_on_junk_in_its_fields(furnished, junk):
    walker = member(furnished.project, "administrator")
    pages = [call for call in discover() if not call.is_api]
    shown = "".join(walker.call(call).text for call in pages if call.method == "GET")
    names = set(re.findall(r'(?:name="|[?;])([a-z_]+)["=]', shown))
    assert {"q", "ids", "edit"} <= names
    assert faults(walker, pages, lambda call, answer: True, fields=dict.fromkeys(names, junk)) == []


def unguarded(request, project):
    return HttpResponse("open")


urlpatterns = [
    path("p/<slug:project>/signed-in/", lambda request, project: unguarded(request, project)),
    path("api/v1/projects/<slug:project>/open/", login_not_required(unguarded)),
    *urls.urlpatterns,
]


@pytest.mark.urls(__name__)
def test_the_walk_finds_a_new_url_that_has_no_guard(furnished):
    found = faults(outsiders()["another project's administrator"], project_calls()[:6], is_shut_out)
    assert found == [
        f"{method} {route} gives 200"
        for route in ("p/<slug:project>/signed-in/", "api/v1/projects/<slug:project>/open/")
        for method in ("GET", "POST")
    ]
