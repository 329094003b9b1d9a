"""A history and verdicts that lead to a suggested threshold."""

from tests.support.team import levels


def wobble_then_regress():
    """Four moves of about 4%, then one of 30%."""
    return levels((40, 100), (40, 104), (40, 100), (40, 104), (40, 100), (40, 130))


def judge(team, invalid_below=10):
    """Marks the small alerts invalid and acknowledges the rest. Returns the ids of the invalid ones."""
    verdicts = {each["id"]: abs(each["percent"]) < invalid_below for each in team.alerts()}
    for id, is_invalid in verdicts.items():
        team.call("patch", f"alerts/{id}/", {"status": "invalid" if is_invalid else "acknowledged"})
    return {id for id, is_invalid in verdicts.items() if is_invalid}
