"""GitHub's issues, comments and dependencies for the repository acme/web."""

import re
from urllib.parse import urlencode

from tests.support.fakes.server import Fake, now

TOKEN = "github_pat_11SECRETSECRET"
LONGEST_BODY, LONGEST_TITLE = 65_536, 256
NOT_FOUND = 404, {"message": "Not Found"}


def invalid(field, message):
    return 422, {"message": "Validation Failed", "errors": [{"field": field, "code": "custom", "message": message}]}


class FakeGitHub(Fake):
    def __init__(self):
        super().__init__()
        self.issues, self.comments, self.blockers = {}, {}, {}
        self.has_issues, self.most_blockers = True, 50
        self.settings = {"kind": "github", "url": self.url, "repository": "acme/web", "key": TOKEN}

    def add(self, title, body="", **fields):
        number = len(self.issues) + 1
        url = f"https://github.example/acme/web/issues/{number}"
        issue = {"id": 9000 + number, "number": number, "html_url": url, "title": title, "body": body or None}
        self.issues[number] = issue | {"state": "open", "state_reason": None, "updated_at": now()} | fields
        self.comments[number], self.blockers[number] = [], []
        return number

    def resolve(self, number, resolution):
        reason = {"": "reopened", "fixed": "completed", "wontfix": "not_planned"}.get(resolution, resolution)
        self.issues[number] |= {
            "state": "closed" if resolution else "open",
            "state_reason": reason,
            "updated_at": now(),
        }

    def descriptions(self):
        return {number: issue["body"] or "" for number, issue in self.issues.items()}

    def comments_on(self, number):
        return [comment["body"] for comment in self.comments[number]]

    def dependencies(self, number):
        return sorted(self.blockers[number])

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if not request.headers["User-Agent"]:
            return 403, "Request forbidden by administrative rules."
        if not (found := re.fullmatch(r"/repos/acme/web(/issues(?:/(\d+)(/.+)?)?)?", request.path)):
            return NOT_FOUND
        if not found[1]:
            return 200, {"full_name": "acme/web", "has_issues": self.has_issues}
        body = request.body or {}
        if len(body.get("body", "")) > LONGEST_BODY or len(body.get("title", "")) > LONGEST_TITLE:
            return invalid("body", "body is too long (maximum is 65536 characters)")
        if not found[2]:
            return self._issues(request)
        return self._issue(request, int(found[2]), found[3]) if int(found[2]) in self.issues else NOT_FOUND

    def _issues(self, request):
        if request.method == "GET":
            state = request.query.get("state", "open")
            issues = [issue for issue in self.issues.values() if state in ("all", issue["state"])]
            return self._page(request, issues if request.query.get("direction") == "asc" else issues[::-1])
        if not self.has_issues:
            return 410, {"message": "Issues has been disabled in this repository."}
        if not request.body.get("title"):
            return invalid("title", "title is missing")
        return 201, self.issues[self.add(**request.body)]

    def _issue(self, request, number, rest):
        issue, blockers = self.issues[number], self.blockers[number]
        match request.method, rest:
            case "GET" | "PATCH", None:
                issue |= request.body or {}
                return 200, issue
            case "GET", "/comments":
                return self._page(request, self.comments[number])
            case "POST", "/comments":
                self.comments[number].append(request.body | {"updated_at": now()})
                return 201, self.comments[number][-1]
            case "GET", "/dependencies/blocked_by":
                return self._page(request, [self.issues[each] for each in blockers])
            case "POST", "/dependencies/blocked_by":
                blocker = request.body["issue_id"] - 9000
                if blocker not in self.issues or blocker in blockers or len(blockers) >= self.most_blockers:
                    return invalid("issue_id", "it cannot be added")
                blockers.append(blocker)
                return 201, issue
            case "DELETE", str() if rest.startswith("/dependencies/blocked_by/"):
                blockers.remove(int(rest.rpartition("/")[2]) - 9000)
                return 200, issue
        return NOT_FOUND

    def _page(self, request, items):
        items = [item for item in items if item["updated_at"] >= request.query.get("since", "")]
        size, page = min(100, int(request.query.get("per_page", 30))), int(request.query.get("page", 1))
        following = f"{self.url}{request.path}?{urlencode(request.query | {'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        return 200, items[(page - 1) * size : page * size], headers
