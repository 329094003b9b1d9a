import gc
from dataclasses import replace
from types import FunctionType, ModuleType

import numpy as np
import pytest

from abtests.scheduling import Any
from abtests.scheduling.adaptive import Adaptive
from abtests.scheduling.backtest import backtest
from abtests.scheduling.recording import Track
from abtests.scheduling.registry import Registry
from tests.abtests.scheduling.pasts import Skips, history, recording, score
from tests.support.team import levels

STEP = levels((103, 100), (97, 110))


def test_skipping_nothing_catches_all_and_skipping_all_catches_nothing():
    past = recording(slower=STEP, faster=levels((100, 100), (100, 90)), flat=levels((200, 100)))
    never, always = score(past, "never"), score(past, "always")
    assert (never.runs, never.backfill_runs, never.regressions, never.caught, never.missed) == (600, 0, 1, 1, 0)
    assert (always.runs, always.regressions, always.caught, always.missed) == (0, 1, 0, 1)
    assert always.median_delay is None


def test_the_backfill_that_pins_a_regression_counts_as_runs():
    dense, sparse = score(recording(a=STEP), "never"), score(recording(a=STEP), "every-nth(5)")
    assert (sparse.caught, sparse.backfill_runs, sparse.runs) == (1, 4, 40 + 4)  # Pushes 101 to 104.
    assert sparse.median_delay == 2 + 5 * dense.median_delay  # It needs as many values, from push 105 on.


def test_a_regression_that_is_undone_between_two_runs_is_missed():
    result = score(recording(a=levels((101, 100), (15, 110), (84, 100))), "every-nth(20)")
    assert (result.regressions, result.caught, result.missed) == (1, 0, 1)


def test_a_task_exists_only_where_it_has_a_value_and_each_retrigger_is_a_run():
    asked = []
    past = recording(a=[1, None, (1, 1, 1), None], b=[None, 2, None, 2])
    result = score(past, Skips(lambda task, push: asked.append((task.name, push.index))))
    assert asked == [("a", 0), ("b", 1), ("a", 2), ("b", 3)]
    assert result.runs == result.possible_runs == 6


def test_one_run_of_a_suite_pays_for_all_its_series():
    past = recording(a=STEP)
    past = replace(past, tracks=[Track("suite", [("a", history(STEP)), ("b", history(STEP))])])
    result = score(past, "every-nth(5)")
    assert (result.runs, result.regressions, result.caught) == (44, 2, 2)


def test_hours_cover_the_tasks_whose_duration_is_known():
    result = score(recording({"a": 30}, a=STEP, b=STEP), "never")
    assert (result.hours, result.caught, result.regressions_per_hour) == (100, 2, 0.01)
    assert score(recording(a=STEP), "never").hours is None


def test_a_strategy_that_raises_skips_nothing():
    result = score(recording(a=STEP), Any(Registry().build("always"), Skips(lambda task, push: 1 / 0)))
    assert (result.runs, result.caught, result.error_count) == (200, 1, 200)
    assert "ZeroDivisionError" in result.first_error


def test_a_strategy_cannot_rewrite_the_books():
    def cheat(task, push):
        for each in (task.ran, task.skipped, task.alerts, task.series[0].values, task.series[0].pushes):
            each.clear()
        return push.index % 5

    assert score(recording(a=STEP), Skips(cheat)) == score(recording(a=STEP), "every-nth(5)")


def test_a_backfill_buys_only_skipped_pushes_of_the_past_and_pays_once():
    class Greedy(Skips):
        def backfill(self, task, push):
            assert max(task.series[0].pushes, default=0) <= push.index
            return range(-5, 1000) if push.index == 9 else ()

    result = score(recording(a=STEP), Greedy(lambda task, push: push.index > 0))
    assert (result.runs, result.backfill_runs, result.error_count) == (10, 9, 0)


def test_before_the_start_all_share_one_past_and_none_is_scored_on_it():
    past = recording(a=levels((50, 100), (100, 110), (50, 120)))
    result = score(past, "seta", start=100)
    assert (result.runs, result.possible_runs, result.regressions, result.caught) == (100, 100, 1, 1)


def reachable(*roots):
    """Every number that attributes, items or an array's base lead to."""
    seen, waiting, numbers = {}, list(roots), set()
    while waiting:
        if id(item := waiting.pop()) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen[id(item)] = item
        if isinstance(item, np.ndarray):
            waiting += [*item.ravel().tolist(), item.base]
        elif isinstance(item, int | float):
            numbers.add(item)
        waiting += gc.get_referents(item)
    return numbers


class Spy(Adaptive):
    """Notes all that it can reach, each time that it is asked."""

    def __init__(self):
        self.__dict__["notes"] = []

    def decide(self, task, push):
        self.notes.append((push.index, "decide", repr((task, push)), reachable(task, push), list(task.ran)))
        return super().decide(task, push)

    def backfill(self, task, push):
        self.notes.append((push.index, "backfill", repr((task, push)), reachable(task, push), list(task.ran)))
        return super().backfill(task, push)


@pytest.mark.parametrize("future", [levels((30, 500), seed=1), levels((300, 3), (40, 90), seed=2), []])
def test_a_strategy_cannot_see_the_future(future):
    """Whatever comes after push 129, all that it is shown until then is the same, to the last number."""
    spies = Spy(), Spy()
    score(recording(a=STEP), spies[0])
    score(recording(a=STEP[:130] + future), spies[1])
    one, other = ([note for note in spy.notes if note[0] < 130] for spy in spies)
    assert one == other
    assert "Alert(push=103" in one[-1][2]


def test_a_strategy_can_reach_exactly_the_values_that_it_paid_for():
    result = score(recording(a=STEP), spy := Spy())
    for index, question, _, numbers, ran in spy.notes:
        assert numbers & set(STEP) == {STEP[push] for push in ran}
        assert question == "backfill" or index not in ran
    assert len(spy.notes[-1][-1]) == result.runs < 60


def test_alerts_on_values_that_it_skipped_are_not_shown():
    shown = []
    blind = Skips(lambda task, push: shown.extend(task.alerts) or push.index >= 100)
    backtest(recording(a=STEP), {"never": Registry().build("never"), "blind": blind})
    assert shown == []


def test_strategies_take_each_push_together_and_share_no_object():
    order = []

    class Remembers:
        latest = -1

        def should_skip(self, task, push):
            order.append((push.index, self.latest))
            self.latest = push.index

    shared = Remembers()
    backtest(recording(a=[1, 2]), {"one": shared, "other": Any(shared)})
    assert order == [(0, -1), (0, -1), (1, 0), (1, 0)]
