import json
import re

import pytest

ROW = re.compile(r"\| (\S+) \| (\w+) \| \S+ \| \S+ \| (\S+)% \| \[(\S+)%, (\S+)%\] \| (\d+) \|")


@pytest.mark.parametrize(
    ("name", "status", "gates"),
    [
        ("pass", 0, {"faster": True}),
        ("fail", 1, {"faster-with-errors": False, "slower": False, "unchanged": False}),
        ("loopholes", 1, {"cpu-much-worse": False}),
    ],
)
def test_recorded_folders(cli, shared_data, name, status, gates):
    folder = shared_data / "ab" / "rps" / f"synthetic-{name}"
    result = cli("ab", "analyze", folder, "--gate", "keep")
    recorded = ROW.findall(folder.with_suffix(".expected.txt").read_text())
    found = {key: [row[field] for field in ("percent", "low", "high", "pairs")] for key, row in result.by_name.items()}
    assert found == {f"{row[0]} {row[1]}": pytest.approx(list(map(float, row[2:])), abs=0.005) for row in recorded}
    assert {gate["name"]: gate["passed"] for gate in result.data["gates"]} == gates
    assert result.exit_code == status


def write_folder(folder, candidate, pairs=6, crashed=(), **manifest):
    """`candidate` has a (concurrency, errors, rps, p99, CPU percent) per step of its ramp."""
    runs = []
    for pair in range(1, pairs + 1):
        sides = [("baseline", [(16, 0, 900, 2, 50), (32, 0, 1000, 2, 50)]), ("candidate", candidate)]
        for side, steps in sides[:: 1 if pair % 2 else -1]:
            wobble = 1 + (pair % 3 - 1) / 1000 * (side == "candidate")
            rows = [f"get,{c},{errors},{rps * wobble},{p99 * wobble},{cpu}" for c, errors, rps, p99, cpu in steps]
            header = "arm,concurrency,errors,rps,p99_ms,proxy_cpu_avg_pct"
            (folder / f"{side}{pair}.csv").write_text("\n".join([header, *rows]))
            runs.append({"pair": pair, "side": side, "rc": int((side, pair) in crashed), "csv": [f"{side}{pair}.csv"]})
    (folder / "manifest.json").write_text(json.dumps({"concurrency": "16,32", "cpus": 4, "runs": runs} | manifest))
    return folder


FASTER = [(32, 0, 1050, 2, 50)]


@pytest.mark.parametrize(
    ("candidate", "folder", "options", "status", "reason"),
    [
        (FASTER, {}, [], 0, ""),
        (FASTER, {}, ["--min-gain", "6"], 1, "no significant gain of 6%"),
        (FASTER, {"pairs": 4}, [], 3, "only 4 of the 5"),
        (FASTER, {"crashed": [("candidate", 2)]}, [], 3, "pair 2 is dropped"),
        ([(32, 0, 1050, 2, 70)], {}, [], 1, "cpu_us_per_req is worse"),
        ([(32, 0, 1050, 2.02, 50)], {}, [], 1, "p99_ms is worse"),
        ([(32, 0, 950, 2, 30)], {}, [], 1, "rps is worse"),
        ([(32, 0, 1000, 1, 50)], {}, [], 1, "no significant gain"),
        ([*FASTER, (16, 1, 900, 2, 50)], {}, [], 1, "6 in candidate"),
        ([(16, 0, 1100, 2, 50), (32, 0, 800, 2, 50)], {}, [], 1, "rps is worse"),
        ([(16, 0, 1100, 2, 50), (32, 0, 800, 2, 50)], {}, ["--concurrency", "16"], 0, ""),
    ],
)
def test_keep_gate(cli, tmp_path, candidate, folder, options, status, reason):
    result = cli("ab", "analyze", write_folder(tmp_path, candidate, **folder), "--gate", "keep", *options)
    assert result.exit_code == status
    reasons = " ".join(result.data["gates"][0]["reasons"])
    assert reason in reasons if reason else reasons == ""


def test_the_cpu_count_is_never_this_machines(cli, tmp_path):
    write_folder(tmp_path, FASTER, cpus=None)
    unknown, given = (
        cli("ab", "analyze", tmp_path, *more).by_name["get cpu_us_per_req"] for more in ([], ["--cpus=8"])
    )
    assert (unknown["base"], unknown["unit"], given["base"]) == (500, "µs per CPU", 4000)


def test_faults_are_named(cli, tmp_path):
    write_folder(tmp_path, FASTER)
    assert "only at 16, 32" in cli("ab", "analyze", tmp_path, "--concurrency", "7").stderr
    (tmp_path / "candidate3.csv").unlink()
    assert "candidate3.csv" in cli("ab", "analyze", tmp_path).stderr
    (tmp_path / "manifest.json").write_text('{"runs": [{"pair": 1, "side": "left"}]}')
    assert "$.runs[0].side" in cli("ab", "analyze", tmp_path).stderr
