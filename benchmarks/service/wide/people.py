"""Accounts, members and tokens."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx

from benchmarks.service.rig import PASSWORD
from benchmarks.service.wide.trial import PROJECT, Stage, Trial

NEW_PASSWORD = {"new_password1": f"{PASSWORD}!", "new_password2": f"{PASSWORD}!"}


@contextmanager
def administrator(trial: Trial) -> Stage:
    browser = trial.browser
    _register(trial, browser, trial.command("user", "setup"), "admin")
    trial.submit(browser, "/accounts/logout/", "", 302)
    trial.request(browser, "GET", "/accounts/login/")
    trial.submit(browser, "/accounts/login/", "", 302, username="admin", password=PASSWORD)
    trial.submit(browser, "/accounts/", "", 302, first_name="Admin", email="admin@example.com")
    trial.provider.person = {"id": 1, "login": "admin", "email": "admin@example.com"}
    for provider in ("github", "oidc"):
        away = trial.submit(browser, f"/accounts/{provider}/login/", "", 302, process="connect").headers["Location"]
        back = trial.request(browser, "GET", httpx.get(away).headers["Location"], status=302)
        assert back.headers["Location"] == "/accounts/"
        trial.submit(browser, "/accounts/disconnect/", "", 302, provider=provider)
    trial.submit(browser, "/", "", 302, name="second")
    token = {"X-CSRFToken": browser.cookies["csrftoken"]}
    trial.request(browser, "POST", "/api/v1/projects/", json={"name": "third"}, headers=token)
    yield


def _register(trial: Trial, browser: httpx.Client, link: str, name: str) -> None:
    trial.request(browser, "GET", path := urlsplit(link).path)
    trial.submit(browser, path, "", 302, username=name, password1=PASSWORD, password2=PASSWORD)


@contextmanager
def members(trial: Trial) -> Stage:
    _register(trial, trial.new_client(), trial.command("user", "invite", PROJECT, "--role", "viewer"), "one")
    _register(trial, trial.new_client(), trial.api("POST", "invitations/", role="viewer")["link"], "two")
    one, two = (each["id"] for each in trial.look("members/") if each["username"] != "admin")
    trial.api("PATCH", f"members/{one}/", role="sheriff")
    trial.form(f"settings/members/{two}/role/", role="sheriff")
    browser, link = trial.new_client(), urlsplit(trial.command("user", "recover", "one")).path
    trial.request(browser, "GET", form := browser.get(link).headers["Location"])
    trial.submit(browser, form, "", 302, **NEW_PASSWORD)
    for _ in range(2):
        trial.form("settings/members/", "", 200, role="viewer")
        trial.form("settings/tokens/", "", 200, role="upload")
    trial.api("POST", "tokens/", role="upload")
    yield
    trial.api("DELETE", f"invitations/{trial.newest('invitations/')}/")
    trial.form(f"settings/members/invitations/{trial.newest('invitations/')}/withdraw/")
    trial.command("user", "list")
    trial.command("user", "set", "two", "--disabled")
    trial.api("DELETE", f"members/{one}/")
    trial.form(f"settings/members/{two}/remove/")
    trial.command("token", "list", PROJECT)
    trial.command("token", "revoke", PROJECT, trial.newest("tokens/"))
    trial.api("DELETE", f"tokens/{trial.newest('tokens/')}/")
    trial.form(f"settings/tokens/{trial.newest('tokens/')}/revoke/")
