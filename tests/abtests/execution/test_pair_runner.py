"""The schedule of runs, with scripted measurements in place of pytest. test_real_runs.py has the real thing."""

import pytest

from abtests.execution import bench, experiment
from abtests.execution.trials import Place, Survey, Trial, Workload
from abtests.reports import wording
from tests.support.ab_folders import write_folder

PLACE = Place({}, "dask 1", "cpu", "os")


@pytest.fixture
def scripted(cli, tmp_path, monkeypatch):
    """`steady` is decided at once; `noisy` is 6% slower in b, which takes some twenty pairs to show."""
    workloads = [Workload(name, "", "") for name in ("steady", "noisy")]
    folder = write_folder(tmp_path, config="repeat: 5")

    def trial(_plan, arm, _environment, workload, _cluster, log):
        pair = int(log.parts[-3].removeprefix("pair-"))
        if len(run.calls) == run.interrupt_after:
            raise KeyboardInterrupt
        run.calls.append((pair, workload.id, arm.name))
        time = 1.06 + 0.05 * (-1) ** pair if (workload.id, arm.name) == ("noisy", "b") else 1
        return Trial({"wall_time": time, "average_memory": 1, "peak_memory": 1}, "", {})

    def run(*options, interrupt_after=None):
        run.calls, run.interrupt_after = [], interrupt_after
        return cli("ab", "run", folder, "--out", tmp_path / "out", *options)

    monkeypatch.setattr(experiment, "survey", lambda *_: Survey(workloads, "3", [], {}, PLACE))
    monkeypatch.setattr("sheriff.cli.ab.run.write_dashboard", lambda analysis, _: setattr(run, "analysis", analysis))
    monkeypatch.setattr(bench, "run_trial", trial)
    return run


def test_sides_run_back_to_back_in_counterbalanced_order(scripted):
    scripted("--repeat", "2")
    assert [f"{test} {arm}" for _, test, arm in scripted.calls] == [
        *("steady baseline", "steady b", "noisy baseline", "noisy b"),
        *("steady b", "steady baseline", "noisy b", "noisy baseline"),
    ]


def test_only_the_undecided_get_more_pairs(cli, scripted, tmp_path):
    result = scripted("--max-pairs", "40")
    steady, noisy = result.by_name["steady wall_time"], result.by_name["noisy wall_time"]
    assert (steady["pairs"], steady["verdict"], noisy["pairs"], noisy["verdict"]) == (5, "same", 20, "worse")
    assert cli("ab", "analyze", tmp_path / "out").data == result.data


def test_an_interrupted_run_resumes_at_the_broken_pair(cli, scripted, tmp_path):
    assert scripted(interrupt_after=11).exit_code == 3
    assert cli("ab", "analyze", tmp_path / "out").exit_code == 3
    assert scripted().exit_code == 0
    assert (scripted.calls[0], len(scripted.calls)) == ((3, "noisy", "baseline"), 10)


def test_coming_back_for_more_pairs_counts_as_a_look(scripted):
    scripted("--repeat", "2")
    scripted("--repeat", "3")
    assert len(scripted.calls) == 4
    assert "2 looks" in wording.method(scripted.analysis)


@pytest.mark.parametrize("changed", ["work/test_work.py", "AB/AB_b.cluster.yaml"])
def test_results_of_other_arms_or_tests_are_not_mixed_in(scripted, tmp_path, changed):
    scripted("--repeat", "2")
    (tmp_path / changed).write_text("default: {n_workers: 1}")
    refused = scripted()
    assert (refused.exit_code, scripted.calls) == (2, [])
    assert "--fresh" in refused.stderr
    scripted("--fresh")
    assert len(scripted.calls) == 20
