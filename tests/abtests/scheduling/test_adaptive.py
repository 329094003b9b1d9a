import random

import pytest

from abtests.scheduling import Alert, Push, Task
from abtests.scheduling.adaptive import Adaptive
from abtests.scheduling.backtest import backtest
from abtests.scheduling.recording import from_table
from abtests.scheduling.registry import Registry
from ingest.formats import read_path
from ingest.formats.table import Table
from tests.abtests.scheduling.pasts import recording, score
from tests.support.team import levels


def against_seta(past):
    return backtest(past, {name: Registry().build(name) for name in ("adaptive", "seta")})


def test_the_interval_grows_with_cost_and_shrinks_with_risk():
    def interval(**task):
        return Adaptive().interval(Task("a", **task), Push(1000))

    assert (interval(cost=0.25), interval(), interval(cost=4)) == (13, 26, 52)
    improved, regressed, long_ago = Alert(995, None, False), Alert(995, None, True), Alert(0, None, False)
    assert interval(alerts=[improved]) < interval(alerts=[regressed]) < interval(alerts=[long_ago]) == 26


def test_it_walks_back_to_a_step_and_pins_it_on_the_run_that_sees_it():
    result = score(recording(a=levels((100, 100), (200, 110))), "adaptive")
    assert (result.caught, result.median_delay) == (1, 9)  # It runs on pushes 5, 31, 57, 83 and 109.


def test_one_outlier_costs_a_few_runs():
    values = levels((300, 100))
    quiet = score(recording(a=values), "adaptive")
    values[109] = 150
    assert quiet.runs < score(recording(a=values), "adaptive").runs <= quiet.runs + 3


@pytest.mark.parametrize("values", [[0] * 100 + [1] * 100, [-5] * 100 + [-4] * 100, [1e300] * 100 + [2e300] * 100])
def test_exact_counts_are_no_trouble(values):
    result = score(recording(a=values), "adaptive")
    assert (result.regressions, result.caught, result.error_count) == (1, 1, 0)


def test_it_keeps_the_catches_of_seta_on_lasting_steps():
    draw, series = random.Random(1), {}
    for number in range(20):
        at, size = draw.randrange(60, 300), draw.uniform(3, 12)
        series[f"s{number}"] = levels((at, 100), (400 - at, 100 + size), jitter=draw.uniform(0.002, 0.008), seed=number)
    adaptive, seta = against_seta(recording(**series))
    assert adaptive.caught >= seta.caught >= 18
    assert adaptive.runs <= seta.runs / 2


def test_on_real_series_it_halves_the_runs_of_seta_and_loses_nothing(shared_data):
    adaptive, seta = against_seta(from_table(Table.from_report(read_path(shared_data / "sap-hana/history.csv", None))))
    assert adaptive.runs <= seta.runs / 2
    assert adaptive.caught >= seta.caught
    assert adaptive.median_delay <= seta.median_delay
