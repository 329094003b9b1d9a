import random
from datetime import timedelta
from unittest.mock import Mock

import numpy as np
import pytest
from django.db import DatabaseError
from django.db.models import F

from alerts.analysis import batches
from alerts.detection import Settings, detect, reach, replay
from alerts.models import Alert, SeriesProfile
from alerts.tasks import analysis
from ingest import pending
from ingest.models import PendingAnalysis
from tests.alerts.analysis.histories import spans, stored
from tests.alerts.detection.series import history
from tests.support.queries import queries
from tests.support.team import levels


def stepping(seed, length):
    chance, level, values = random.Random(seed), 100.0, []
    for _ in range(length):
        level *= chance.choice([0.9, 0.96, 1.03, 1.12]) if chance.random() < 0.02 else 1
        values.append(level * chance.gauss(1, 0.012) * (1.4 if chance.random() < 0.02 else 1))
    return values


@pytest.mark.slow
def test_the_live_service_and_the_replay_agree(team):
    series = {f"s{seed}": stepping(seed, 130) for seed in range(8)}
    raised = {}
    for at in range(130):
        team.upload({name: values[at] for name, values in series.items()}, f"c{at + 1}")
        batches.analyse_owed()
        for alert_id in Alert.objects.values_list("id", flat=True):
            raised.setdefault(alert_id, at)
    assert len(raised) > 10
    for name, showings in zip(series, replay([history(values) for values in series.values()]), strict=True):
        for withdrawn in (False, True):
            assert stored(name, withdrawn=withdrawn) == spans(s.change for s in showings if s.withdrawn == withdrawn)
        live = sorted(raised[alert.id] for alert in Alert.objects.filter(series__name=name))
        assert live == sorted(showing.raised_at for showing in showings)


def test_a_new_point_loads_only_the_tail_and_gives_the_whole_history_s_alerts(team, sizes):
    length = 4 * reach("default", Settings())
    series = {f"s{seed}": stepping(seed, length + 60) for seed in range(5)}
    team.history({name: values[:length] for name, values in series.items()})
    sizes.clear()
    for first in range(length, length + 60, 6):
        team.history({name: values[first : first + 6] for name, values in series.items()}, first=first + 1)
    assert np.median(sizes) < 0.6 * length
    for name, values in series.items():
        assert stored(name, withdrawn=False) == spans(detect([history(values)])[0].changes)


def test_a_branch_that_measures_its_upstream_s_commits_itself_is_not_analysed_again(team, sizes):
    team.call("post", "branches/", {"name": "staging", "upstream": "main"})
    team.history({"both": levels((40, 100)), "lately": [*[None] * 35, *levels((5, 100))]}, branch="staging")
    team.history({"both": levels((30, 100)), "lately": levels((30, 100))})
    sizes.clear()
    team.upload({"both": 100, "lately": 100}, "c31")
    batches.analyse_owed()
    assert sizes == [31, 31, 31 + 5]


def test_an_upload_during_an_analysis_stays_owed(team):
    team.upload(100, "c1")
    claim = pending.claim(10)
    team.upload(100, "c2")
    assert pending.claim(10) is None
    batches.analyse(claim)
    assert pending.claim(10).versions.keys() == claim.versions.keys()


def test_a_force_push_during_an_analysis_raises_no_alert_on_what_it_dropped(team, monkeypatch):
    def overtaken(branch, findings):
        monkeypatch.undo()
        batches.explain(branch, findings)
        team.call("post", "branches/", {"name": "main", "head": "c38"})

    monkeypatch.setattr(batches, "explain", overtaken)
    team.history({"kept": levels((20, 100), (40, 110)), "dropped": levels((40, 100), (20, 110))})
    assert [alert.series.name for alert in Alert.objects.all()] == ["kept"]
    assert not PendingAnalysis.objects.exists()


@pytest.fixture
def no_worker(monkeypatch):
    """The team's uploads stay owed."""
    monkeypatch.setattr("tests.support.team.analyse_owed", lambda: None)


def test_a_worker_that_starts_or_was_interrupted_waits_for_no_lease(team, no_worker, monkeypatch):
    monkeypatch.setattr("ingest.chores.close_old_connections", lambda: None)
    monkeypatch.setattr(analysis, "has_failed", None)
    team.history(levels((30, 100), (20, 110)))
    pending.claim(10)
    for _ in range(batches.MOST_ATTEMPTS + 1):
        with monkeypatch.context() as patch, pytest.raises(DatabaseError):
            patch.setattr(batches, "analyse", Mock(side_effect=DatabaseError("no message from the libpq")))
            analysis.run()
    analysis.run()
    assert (Alert.objects.count(), PendingAnalysis.objects.count()) == (1, 0)


def test_a_dead_worker_s_batch_is_taken_over_and_its_late_answer_ignored(team, no_worker, monkeypatch):
    team.history(levels((30, 100), (20, 110)))
    with monkeypatch.context() as patch:
        patch.setattr(pending, "LEASE", timedelta(seconds=-1))
        lost = pending.claim(10)
    taken = pending.claim(10)
    batches.analyse(lost)
    assert (Alert.objects.count(), PendingAnalysis.objects.count()) == (0, 1)
    batches.analyse(taken)
    assert (Alert.objects.count(), PendingAnalysis.objects.count()) == (1, 0)


def test_a_series_that_makes_the_detector_fail_stalls_no_other(team, fail_detector):
    fail_detector(lambda values: values[0] == 13)
    team.history({"a": levels((30, 100), (20, 110)), "poison": [13] * 50, "b": levels((30, 100), (20, 110))})
    assert [alert["name"] for alert in team.alerts()] == ["a", "b"]
    assert team.list("series/", name="poison")[0]["error"] == "ArithmeticError: unlucky"


def test_a_series_that_ends_workers_is_left_out_of_the_next_uploads_for_a_while(team, sizes):
    team.upload({"hangs": 7}, "c1")
    PendingAnalysis.objects.update(attempts=batches.MOST_ATTEMPTS)
    batches.analyse_owed()
    team.upload({"hangs": 7, "other": 100}, "c2")
    batches.analyse_owed()
    assert set(sizes) == {1} and "cut short" in team.list("series/", name="hangs")[0]["error"]
    SeriesProfile.objects.exclude(error="").update(
        paused_until=F("paused_until") - timedelta(hours=batches.PAUSE_HOURS)
    )
    team.upload({"hangs": 7}, "c3")
    batches.analyse_owed()
    assert sizes[-1] == 3 and not team.list("series/", name="hangs")[0]["error"]


def test_the_queries_do_not_grow_with_the_series(team, no_worker):
    def cost(count, step):
        team.history({f"{step}/{n}": levels((step, 100), (20, 110), seed=n) for n in range(count)})
        return queries(batches.analyse_owed)

    assert cost(6, 30) == cost(200, 40)
