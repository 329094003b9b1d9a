"""GitHub's pull requests, their comments and commit statuses."""

import itertools
import re

from tests.support.fakes.github import LONGEST_BODY, NOT_FOUND, TOKEN, FakeGitHub, invalid
from tests.support.fakes.server import now

STATES = {"error", "failure", "pending", "success"}


class FakePulls(FakeGitHub):
    def __init__(self):
        super().__init__()
        self.heads, self.statuses, self.ids = {}, {}, itertools.count(2**32)
        self.may_set_statuses = True

    def push(self, number, head):
        self.heads[number] = head
        self.comments.setdefault(number, [])

    def states(self, commit):
        return [status["state"] for status in self.statuses.get(commit, [])]

    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def answer(self, request):
        path = request.path.removeprefix("/repos/acme/web")
        found = re.fullmatch(r"/(pulls|statuses|issues/comments|issues)/([^/]+)(/comments)?", path)
        if not found or request.headers["Authorization"] != f"Bearer {TOKEN}":
            return super().answer(request)
        if len((request.body or {}).get("body", "")) > LONGEST_BODY:
            return invalid("body", "body is too long (maximum is 65536 characters)")
        match request.method, found[1]:
            case "POST", "statuses":
                return self._status(found[2], request.body)
            case "PATCH", "issues/comments":
                for comment in itertools.chain(*self.comments.values()):
                    if comment["id"] == int(found[2]):
                        comment |= request.body
                        return 200, comment
            case _ if int(found[2]) not in self.heads:
                pass
            case "GET", "pulls":
                return 200, {"number": int(found[2]), "head": {"sha": self.heads[int(found[2])]}}
            case "GET", "issues":
                return self._page(request, self.comments[int(found[2])])
            case "POST", "issues":
                id = next(self.ids)
                url = f"https://github.example/acme/web/pull/{found[2]}#issuecomment-{id}"
                self.comments[int(found[2])].append(request.body | {"id": id, "html_url": url, "updated_at": now()})
                return 201, self.comments[int(found[2])][-1]
        return NOT_FOUND

    def _status(self, commit, status):
        if not self.may_set_statuses:
            return 403, {"message": "Resource not accessible by personal access token"}
        if status["state"] not in STATES or len(status["description"]) > 140:
            return invalid("description", "description is too long (maximum is 140 characters)")
        self.statuses.setdefault(commit, []).append(status)
        return 201, status
