import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abtests.stats.culprit import Rules, Run, search


def drive(measure, commits=33, broken=(), rules=None, batch=1, runs=(), machine=lambda runs: ""):
    runs, skipped = list(runs), set()
    while (finding := search(commits, runs, skipped, rules, batch)).next_commits:
        assert not skipped & set(finding.next_commits)
        name = machine(runs)
        for commit in finding.next_commits:
            if commit in broken:
                skipped.add(commit)
            else:
                runs.append(Run(commit, measure(commit, len(runs)), name))
    return finding, runs


def history(steps, noise=1.0, seed=0):
    """Gives the same value for the same commit and turn."""

    def measure(commit, turn):
        level = 100 + sum(size for culprit, size in steps.items() if culprit <= commit)
        return level + random.Random(f"{seed} {turn}").gauss(0, noise)

    return measure


def places(finding):
    return [(step.first, step.last) for step in finding.steps]


@pytest.mark.parametrize(("culprit", "size"), [(1, 6), (13, 3), (20, -6), (32, 50), (7, 1.5)])
def test_finds_the_culprit_and_the_size_of_its_step(culprit, size):
    finding, runs = drive(history({culprit: size}))
    assert (finding.verdict, places(finding)) == ("culprit", [(culprit, culprit)])
    assert finding.confidence >= 0.99
    assert finding.main_step.percent == pytest.approx(size, abs=2)
    assert len(runs) <= (25 if abs(size) >= 6 else 100)


@pytest.mark.parametrize(("commits", "most_runs"), [(2, 12), (100_000, 45)])
def test_lines_of_any_length(commits, most_runs):
    culprit = commits * 2 // 3
    finding, runs = drive(history({culprit: 10}), commits)
    assert places(finding) == [(culprit, culprit)]
    assert len(runs) <= most_runs


def test_no_difference():
    finding, _ = drive(history({}))
    assert (finding.verdict, finding.steps, finding.main_step) == ("no difference", (), None)
    assert finding.confidence >= 0.99


def test_noise_that_could_hide_a_regression_is_not_called_no_difference():
    finding, runs = drive(history({}, noise=25), rules=Rules(budget=60))
    assert (finding.verdict, len(runs)) == ("cannot tell", 60)
    assert finding.overall.margin > 2


def test_several_culprits_and_the_main_one():
    finding, _ = drive(history({5: 8, 17: -30, 26: 25}))
    assert (finding.verdict, places(finding)) == ("several", [(5, 5), (17, 17), (26, 26)])
    assert finding.main_step.last == 26


@pytest.mark.parametrize("noise", [0, 0.02])
def test_small_differences_between_builds_are_not_chased(noise):
    wobble = {commit: random.Random(commit).gauss(0, 0.2) for commit in range(1, 33)}
    finding, runs = drive(history(wobble | {19: 10}, noise))
    assert places(finding) == [(19, 19)]
    assert len(runs) <= 25


def test_a_spent_budget_leaves_a_range():
    finding, runs = drive(history({600: 20}), 1000, rules=Rules(budget=11))
    [(first, last)] = places(finding)
    assert (finding.verdict, len(runs)) == ("range", 11)
    assert first <= 600 <= last < first + 300


def test_goes_around_commits_that_do_not_build():
    assert places(drive(history({9: 10}), broken=range(11, 25))[0]) == [(9, 9)]


def test_a_culprit_among_broken_commits_is_a_range():
    finding, _ = drive(history({15: 10}), broken={14, 15, 16})
    assert (finding.verdict, places(finding)) == ("range", [(14, 17)])
    assert finding.main_step.likeliest_confidence == pytest.approx(1 / 4, abs=0.01)


def test_a_broken_end_cannot_tell():
    assert drive(history({15: 10}), broken={32})[0].verdict == "cannot tell"


@pytest.mark.parametrize(
    "disturbance",
    [
        pytest.param(lambda turn: 400 * (turn in (1, 8)), id="huge outliers"),
        pytest.param(lambda turn: 15 * (turn % 5 == 2), id="many outliers"),
        pytest.param(lambda turn: 0.5 * turn, id="warming"),
        pytest.param(lambda turn: 60 * (8 <= turn < 15), id="a busy neighbour"),
    ],
)
@pytest.mark.parametrize("steps", [{}, {21: 6}])
def test_the_machine_is_not_blamed_on_a_commit(disturbance, steps):
    measure = history(steps)
    finding, _ = drive(lambda commit, turn: measure(commit, turn) + disturbance(turn))
    assert (finding.verdict, places(finding)) == (("culprit", [(21, 21)]) if steps else ("no difference", []))


@pytest.mark.parametrize("seed", range(3))
def test_a_loaded_machine_that_slows_a_third_of_the_runs(seed):
    measure, load = history({29: 8}, noise=2, seed=seed), random.Random(seed)
    finding, _ = drive(lambda commit, turn: measure(commit, turn) * load.choice([1, 1, load.uniform(1.1, 2.5)]))
    assert places(finding) == [(29, 29)]


def test_batches_on_machines_of_different_speeds():
    measure = history({11: 6})
    finding, _ = drive(
        lambda commit, turn: measure(commit, turn) * random.Random(turn // 6).uniform(1, 3),
        batch=6,
        machine=lambda runs: f"job {len(runs)}",
    )
    assert places(finding) == [(11, 11)]


@pytest.mark.parametrize(("before", "after"), [(0, 3), (10**9, 10**9 + 1), (-5, 5), (1e-300, 1e300)])
def test_exact_values(before, after):
    finding, runs = drive(lambda commit, turn: after if commit >= 12 else before)
    assert places(finding) == [(12, 12)]
    assert len(runs) <= 25
    assert (finding.main_step.before, finding.main_step.after, finding.main_step.margin) == (before, after, 0)
    assert (finding.main_step.percent is None) == (before == 0)


def test_a_constant_is_no_difference():
    finding, runs = drive(lambda commit, turn: 0)
    assert (finding.verdict, len(runs)) == ("no difference", 10)


def test_a_coarse_clock_is_not_taken_for_a_step():
    measure = history({}, noise=0.3)
    assert drive(lambda commit, turn: round(measure(commit, turn) + 0.4))[0].verdict == "no difference"


def test_resumes_from_stored_runs():
    whole = drive(history({13: 4}))
    assert drive(history({13: 4}), runs=whole[1][:9]) == whole


@settings(max_examples=60)
@given(
    st.lists(st.builds(Run, st.sampled_from([0, 0, 9, 9, 1, 4, 5]), st.floats(), st.sampled_from("aaab")), max_size=30),
    st.sets(st.integers(0, 9)),
    st.sampled_from([1.0, 0.0, 1e308]),
)
def test_any_runs_give_a_finding(runs, skipped, level):
    finding = search(10, [Run(0, level), Run(9, level)] * 3 + runs, skipped, batch=3)
    assert math.isfinite(finding.confidence)
    assert set(finding.next_commits) <= set(range(10)) - skipped
