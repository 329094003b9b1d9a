from alerts.models import Summary
from alerts.suspects import load_suspects
from tests.support.team import levels


def without(values, *numbers):
    return [None if number in numbers else value for number, value in enumerate(values, 1)]


def test_commits_that_can_explain_every_regression_come_first(team):
    step = levels((30, 100), (20, 110))
    faster = without(levels((30, 100), (20, 90)), 27, 28, 29, 30)
    team.history({"early": without(step, 29, 30, 31), "late": without(step, 31, 32), "faster": faster})
    suspects = load_suspects([summary := Summary.objects.get()])[summary.id]
    assert [commit.name for commit in suspects.commits] == ["c32", "c31", "c33", "c30", "c29"]
    assert (suspects.total, suspects.shared) == (5, 2)
