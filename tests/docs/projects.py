"""Projects on a running server, made as the README says: through the first-start link."""

import httpx

from tests.support.service import wait_for
from tests.support.visitors import Visitor

SETUP_LINK = r"http://\S+/setup/\S+"


class Administrator(Visitor):
    def __init__(self, link):
        self.site = link.partition("/accounts/")[0]
        super().__init__(self.site)
        self.register(link, "admin")

    def create_project(self, name):
        self.submit("/?all", name=name)
        csrf = {"X-CSRFToken": self.cookies["csrftoken"]}
        answer = self.post(f"/api/v1/projects/{name}/tokens/", json={"role": "administrator"}, headers=csrf)
        return Project(self.site, name, answer.json()["token"])


class Project(httpx.Client):
    """Its API, for an administrator."""

    def __init__(self, url, name, token):
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=f"{url}/api/v1/projects/{name}/", headers=headers, timeout=120)
        self.url, self.name, self.token = url, name, token

    def call(self, method, path, body=None, **options):
        answer = self.request(method, path, json=body, **options)
        assert answer.is_success, answer.text
        return answer.json()

    def list(self, path, **query):
        return self.call("GET", path, params=query)["results"]

    def points(self, branch="main"):
        [series] = self.list("series/", branch=branch)
        return self.list(f"series/{series['id']}/points/")

    def alerts(self):
        wait_for(lambda: self.call("GET", f"{self.url}/api/v1/status/")["pending"] == 0)
        return self.list("alerts/")

    def load(self, terminal, **query):
        """Gives it the checkout's history, and returns the alert that this raises."""
        pairs = zip(["", *terminal.commits], terminal.commits, strict=False)
        self.call("POST", "revisions/", [{"branch": "main", "revision": new, "parent": old} for old, new in pairs])
        self.call("POST", "results/", content=terminal.history(), params={"branch": "main", **query})
        [alert] = self.alerts()
        return alert

    def ended(self, rerun):
        return wait_for(lambda: (found := self.call("GET", f"reruns/{rerun['id']}/"))["ended"] and found, 300)
