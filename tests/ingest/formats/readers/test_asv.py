import json

import pytest

from ingest import formats
from ingest.errors import InputError
from tests.ingest.formats.samples import ASV, by_name


def write(folder, machine, *commits):
    (folder / machine).mkdir(parents=True)
    (folder / machine / "machine.json").write_text("{}")
    for commit in commits:
        (folder / machine / f"{commit}-py3.12.json").write_text(json.dumps(ASV | {"commit_hash": commit}))


def served(folder):
    report = formats.read_path(folder)
    return [result for result in report.results if result.benchmark.name == "m.track_served"], report.warnings


def test_failed_and_skipped_cases_keep_their_place_in_the_grid():
    results, warnings = by_name(ASV)
    assert {key: (result.value, result.benchmark.unit) for key, result in results.items()} == {
        ("m.time_grid(1, 'a')", "time"): (1, "s"),
        ("m.time_grid(2, 'b')", "time"): (4, "s"),
        ("m.peakmem_load", "peakmem"): (2048, "B"),
        ("m.track_served", ""): (5, ""),
    }
    benchmark, run, _, samples, _ = results["m.time_grid(1, 'a')", "time"]
    assert (benchmark.platform, benchmark.options) == ("linux-arm64-cpython3.12", "numpy=2.0 version=01234567")
    assert (run.revision, run.time.year, samples, len(warnings)) == ("c1", 2023, (0.5, 1.5), 3)


def test_a_folder_takes_units_from_benchmarks_json_and_survives_a_broken_file(tmp_path):
    write(tmp_path / "results", "secret-host", "c1", "c2")
    (tmp_path / "results/benchmarks.json").write_text('{"m.track_served": {"unit": "req/s"}, "version": 2}')
    (tmp_path / "results/secret-host/c3.json").write_text('{"commit_hash": "c')
    results, warnings = served(tmp_path)
    assert [(run.revision, it.unit, it.lower_is_better) for it, run, *_ in results] == [
        ("c1", "req/s", False),
        ("c2", "req/s", False),
    ]
    assert warnings[-1].startswith("c3.json is left out")


@pytest.mark.parametrize(("commits", "series"), [(("c1", "c2"), 2), (("c3", "c4"), 1)])
def test_only_machines_that_run_side_by_side_are_kept_apart(tmp_path, commits, series):
    write(tmp_path, "secret-a", "c1", "c2")
    write(tmp_path, "secret-b", *commits)
    results, _ = served(tmp_path)
    assert len({result.benchmark for result in results}) == series
    assert "secret" not in repr(results)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no asv results"):
        served(tmp_path)
