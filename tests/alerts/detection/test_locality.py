"""The promises that let the service, the replay and a batch take shortcuts and still agree."""

from dataclasses import replace

import numpy as np
import pytest

from alerts.detection import DETECTORS, Settings, detect, memory, reach
from alerts.detection.detectors import load
from alerts.detection.looks import see
from tests.alerts.detection.series import eventful, history, part, rule


def shifted(change, by):
    return replace(change, start=change.start + by, end=change.end + by, likeliest=change.likeliest + by)


@pytest.mark.parametrize("seed", range(30))
def test_a_change_depends_only_on_the_pushes_within_reach(seed):
    whole = eventful(seed, 1100)
    pushes, limit = whole.pushes, reach("default", whole.settings)
    expected = detect([whole])[0].changes
    assert expected
    for change in expected:
        memory.remembered.clear()
        begins = pushes[change.start if change.kind == "drift" else change.end]
        first, stop = pushes.searchsorted([begins - limit, pushes[change.end] + limit + 1]).tolist()
        assert change in [shifted(it, first) for it in detect([part(whole, first, stop)])[0].changes]
    for cut in (37, 250, 501):
        first = int(pushes.searchsorted(cut))
        tail = replace(part(whole, first, None), is_tail=True)
        found = [shifted(it, first) for it in detect([tail])[0].changes]
        trusted = [it for it in found if pushes[it.end] >= cut + limit]
        if not any(it.kind == "drift" and pushes[it.start] < cut + limit for it in trusted):
            assert trusted == [it for it in expected if pushes[it.end] >= cut + limit]
        for change in trusted:
            assert change in expected or (change.kind == "drift" and pushes[change.start] < cut + limit)


@pytest.mark.parametrize("seed", range(8))
def test_remembered_windows_alter_no_answer(seed):
    whole = eventful(seed, 700)
    edited = whole.values.copy()
    edited[400:410] *= 1.5
    variants = [
        part(whole, 57, None),
        replace(whole, values=edited),
        replace(whole, pushes=whole.pushes // 2),
        replace(whole, machines=np.arange(len(edited)) // 330),
        replace(whole, settings=Settings(False, rule(5))),
    ]
    memory.remembered.clear()
    fresh = []
    for variant in variants:
        fresh += detect([variant])
        memory.remembered.clear()
    assert detect([whole, *variants])[1:] == fresh


def test_a_new_upload_looks_again_only_at_windows_that_grew(monkeypatch):
    whole, asked = eventful(2, 700), []
    memory.remembered.clear()
    detect([part(whole, 0, 699)])
    monkeypatch.setattr(memory, "see", lambda looks: see(asked.append(look) or look for look in looks))
    assert detect([whole])[0].changes
    assert {look.stop for look in asked} == {700}


def test_the_memory_of_windows_is_bounded(monkeypatch):
    batch = [eventful(seed, 700) for seed in range(4)]
    memory.remembered.clear()
    expected = detect(batch)
    assert len(memory.remembered) > 20
    memory.remembered.clear()
    monkeypatch.setattr(memory, "CAPACITY", 20)
    assert detect(batch) == detect(batch) == expected
    assert len(memory.remembered) <= 20


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("seed", range(6))
def test_following_a_history_equals_detecting_after_every_push(seed, detector):
    whole = eventful(seed, 280 if detector == "default" else 140)
    followed, shown = dict(load(detector).follow(whole)), []
    stops = (np.flatnonzero(np.diff(whole.pushes, append=-1)) + 1).tolist()
    for stop, found in zip(stops, detect([part(whole, 0, stop) for stop in stops], detector), strict=True):
        shown = followed.get(stop, shown)
        assert shown == found.changes


def test_histories_in_a_batch_do_not_touch_each_other():
    batch = [eventful(seed, count) for seed in range(25) for count in (0, 3, 14, 75, 300)]
    batch[7] = history(batch[4].values * 1e15)
    assert detect(batch) == [detect([each])[0] for each in batch]
