import pytest

from alerts.analysis.batches import analyse_owed
from tests.support.team import START, Team


class CI:
    """Pushes c1, c2… a minute apart, and runs what the plan says."""

    def __init__(self, project):
        self.team = Team(project, "upload")

    def plan(self, number, expect=200, **wishes):
        push = {"branch": "main", "revision": f"c{number}", "parent": f"c{number - 1}"}
        return self.team.call("post", "plan/", push | {"time": START.timestamp() + 60 * number} | wishes, expect)

    def measure(self, number, value=100.0, suite="unit", **parameters):
        self.team.upload({f"{suite}-time": value}, f"c{number}", suite=suite, **parameters)

    def follow(self, values, first=1, backfills=True):
        """Returns the pushes that were measured, in the order in which they were."""
        measured = []
        for number in range(first, len(values) + 1):
            wanted = [number] * ("unit" in self.plan(number, suites=["unit"])["run"])
            while wanted:
                for each in wanted:
                    self.measure(each, values[each - 1])
                measured += wanted
                analyse_owed()
                owed = self.plan(number, suites=["unit"], backfill=True)["backfill"] if backfills else []
                wanted = [int(each["revision"][1:]) for each in owed if each["by"] == "ci"]
        return measured


@pytest.fixture
def ci(project):
    return CI(project)
