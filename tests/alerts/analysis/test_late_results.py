"""A late result is analysed in its own neighbourhood, and must leave the alerts of the whole history."""

import numpy as np
import pytest

from alerts.analysis.batches import analyse_owed
from alerts.detection import Settings, detect, reach
from alerts.models import SeriesProfile
from tests.alerts.analysis.histories import spans, stored
from tests.alerts.detection.series import eventful, history
from tests.support.team import hour, levels

NEIGHBOURHOOD = 4 * reach("default", Settings()) + 100


def without(values, first, stop):
    return [*values[:first], *[None] * (stop - first), *values[stop:]]


def whole_history_s(values):
    return spans(detect([history(values)])[0].changes)


@pytest.mark.parametrize("first", [0, 150, 900, 1890, 1975])
def test_late_results_give_the_whole_history_s_alerts_from_their_neighbourhood(team, sizes, first):
    series = {f"s{seed}": eventful(seed, 2000).values[:2000].tolist() for seed in range(9)}
    team.history({name: without(values, first, first + 20) for name, values in series.items()})
    sizes.clear()
    team.history({name: values[first : first + 20] for name, values in series.items()}, first=first + 1)
    assert min(sizes) < NEIGHBOURHOOD
    for name, values in series.items():
        assert stored(name, withdrawn=False) == whole_history_s(values)


def test_a_late_result_moves_its_alert_and_leaves_later_ones_and_the_profile_alone(team, sizes):
    team.history([*levels((500, 100)), None, *levels((900, 110), (300, 130))])
    profile = SeriesProfile.objects.values().get()
    sizes.clear()
    team.upload(110, "c501")
    analyse_owed()
    assert stored("parse", withdrawn=False) == [(499, 500, "step"), (1400, 1401, "step")]
    assert sum(sizes) < NEIGHBOURHOOD and SeriesProfile.objects.values().get() == profile


def test_a_late_result_in_a_long_drift_leaves_it_in_one_piece(team):
    values = (np.interp(range(1800), [500, 1300], [100, 160]) * levels((1800, 1))).tolist()
    team.history(without(values, 505, 525))
    team.history(values[505:525], first=506)
    assert stored("parse") == whole_history_s(values) and [kind for *_, kind in stored("parse")] == ["drift"]


def test_a_series_that_ran_less_often_back_then_is_loaded_whole(team, sizes):
    sparse = [value if at % 10 == 0 else None for at, value in enumerate(levels((600, 100), (600, 110)))]
    team.history([*sparse, *levels((600, 110))])
    sizes.clear()
    team.upload(100, "c596")
    analyse_owed()
    assert stored("parse") == [(595, 600, "step")] and sizes == [721]


def test_a_late_result_is_still_found_after_older_commits_have_pushed_it_along(team):
    team.history([*levels((500, 100)), None, *levels((1000, 110))], first=501)
    team.upload(110, "c1001")
    older = [{"branch": "main", "revision": f"c{n}", "parent": f"c{n - 1}", "time": hour(n)} for n in range(1, 501)]
    team.call("post", "revisions/", older)
    assert [(alert["previous_revision"], alert["revision"]) for alert in team.alerts()] == [("c1000", "c1001")]


def test_a_new_branch_loads_only_the_end_of_what_it_inherits(team, sizes):
    team.call("post", "branches/", {"name": "release/*"})
    team.history(levels((1500, 100)))
    sizes.clear()
    team.history(levels((10, 110)), first=1501, prefix="r", parent="c1500", branch="release/1")
    assert [alert["revision"] for alert in team.alerts()] == ["r1501"] and sum(sizes) < NEIGHBOURHOOD / 2


def test_a_branch_inherits_nothing_in_a_gap_between_its_own_results(team):
    team.call("post", "branches/", {"name": "staging", "upstream": "main"})
    team.history(levels((2000, 100)))
    team.history([*levels((100, 110)), *[None] * 900, *levels((1000, 110))], branch="staging")
    team.upload(110, "c1001", branch="staging")
    assert team.alerts() == []


def test_a_faint_drift_is_not_withdrawn_by_a_window_that_holds_too_little_of_it(team):
    values = (np.interp(range(1800), [300, 490], [100, 105]) * levels((1800, 1), jitter=0.01, seed=3)).tolist()
    team.history(without(values, 688, 689))
    team.history(values[688:689], first=689)
    assert stored("parse", withdrawn=False) == whole_history_s(values) == [(299, 493, "drift")]
