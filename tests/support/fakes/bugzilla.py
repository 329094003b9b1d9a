"""Bugzilla's REST API, with the product Web. It is Mozilla's, which requires a type, unless `has_types` is off."""

import re

from tests.support.fakes.server import Fake, now

KEY = "bugzillaSECRETSECRET"
PRODUCT = {"name": "Web", "components": [{"name": "Speed"}], "versions": [{"name": "unspecified"}]}


class FakeBugzilla(Fake):
    def __init__(self):
        super().__init__()
        self.bugs, self.has_types, self.error_status, self.most_results = {}, True, 400, 10_000
        self.settings = {"kind": "bugzilla", "url": self.url, "key": KEY}
        self.settings |= {"product": "Web", "component": "Speed", "version": "unspecified"}

    def add(self, summary, description="", **fields):
        id = len(self.bugs) + 1
        times = {"creation_time": now(), "last_change_time": now()}
        bug = {"id": id, "summary": summary, "resolution": "", "dupe_of": None, "depends_on": [], "alias": None}
        self.bugs[id] = bug | times | {"comments": [{"text": description, "time": now()}]} | fields
        return id

    def resolve(self, id, resolution, dupe_of=None):
        self.bugs[id] |= {"resolution": resolution.upper(), "dupe_of": dupe_of, "last_change_time": now()}

    def descriptions(self):
        return {id: bug["comments"][0]["text"] for id, bug in self.bugs.items()}

    def comments_on(self, id):
        return [comment["text"] for comment in self.bugs[id]["comments"][1:]]

    def dependencies(self, id):
        return sorted(self.bugs[id]["depends_on"])

    def error(self, code, message):
        return self.error_status, {"error": True, "code": code, "message": message}

    def answer(self, request):
        if (key := request.headers["X-BUGZILLA-API-KEY"]) != KEY:
            return self.error(306, f"The API key you specified ({key}) is invalid.")
        if request.path == "/rest/product":
            return 200, {"products": [PRODUCT] if request.query["names"] == "Web" else []}
        if not (found := re.fullmatch(r"/rest/bug(?:/(\d+)(/comment)?)?", request.path)):
            return 404, "<html>Not found</html>"
        if not found[1]:
            return self._search(request.query) if request.method == "GET" else self._create(request.body)
        if not (bug := self.bugs.get(int(found[1]))):
            return self.error(101, f"Bug {found[1]} does not exist.")
        if found[2] and request.method == "GET":
            comments = [each for each in bug["comments"] if each["time"] > request.query.get("new_since", "")]
            return 200, {"bugs": {found[1]: {"comments": comments}}, "comments": {}}
        if found[2]:
            if len(request.body["comment"]) > 65_535:
                return self.error(114, "Comments cannot be longer than 65535 characters.")
            bug["comments"].append({"text": request.body["comment"], "time": now()})
            return 201, {"id": len(bug["comments"])}
        if request.method == "PUT":
            return self._update(bug, request.body["depends_on"])
        return 200, {"bugs": [self._shown(bug, request.query)]}

    def _create(self, given):
        if self.has_types != ("type" in given):
            return self.error(*(135, "You must choose a bug type.") if self.has_types else (108, "Invalid field name."))
        if (given.get("product"), given.get("component"), given.get("version")) != ("Web", "Speed", "unspecified"):
            return self.error(51, "There is no such product, component or version.")
        if not 0 < len(given["summary"]) <= 255 or len(given["description"]) > 65_535:
            return self.error(104, "A text is too long.")
        if unknown := set(given.get("keywords", ())) - {"perf", "regression"}:
            return self.error(51, f"There is no keyword named '{min(unknown)}'.")
        if any(bug["alias"] == given.get("alias", "") for bug in self.bugs.values()):
            return self.error(103, "Another bug has already taken the alias.")
        return 200, {"id": self.add(**given)}

    def _update(self, bug, changes):
        if any(bug["id"] in self.bugs[other]["depends_on"] for other in changes["add"]):
            return self.error(116, "The dependencies would form a loop.")
        bug["depends_on"] = list({*bug["depends_on"], *changes["add"]} - {*changes["remove"]})
        return 200, {"bugs": [{"id": bug["id"], "changes": {}}]}

    def _search(self, query):
        found = [
            self._shown(bug, query)
            for bug in self.bugs.values()
            if all(bug[time] >= query.get(time, "") for time in ("creation_time", "last_change_time"))
            and ("id" not in query or str(bug["id"]) in query["id"].split(","))
            and any(query.get("longdesc", "") in comment["text"] for comment in bug["comments"])
        ]
        return 200, {"bugs": found[int(query.get("offset", 0)) :][: min(int(query["limit"]), self.most_results)]}

    def _shown(self, bug, query):
        return {name: bug[name] for name in query["include_fields"].split(",")}
