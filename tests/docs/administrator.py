"""Projects on a running server, made as the README says: through the first-start link."""

from tests.support.service import ProjectClient
from tests.support.visitors import Visitor


class Administrator(Visitor):
    def __init__(self, link):
        self.site = link.partition("/accounts/")[0]
        super().__init__(self.site)
        self.register(link, "admin")

    def create_project(self, name):
        self.submit("/?all", name=name)
        csrf = {"X-CSRFToken": self.cookies["csrftoken"]}
        answer = self.post(f"/api/v1/projects/{name}/tokens/", json={"role": "administrator"}, headers=csrf)
        return ProjectClient(self.site, name, answer.json()["token"])
