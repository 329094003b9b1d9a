"""Generated results. Values have 1% noise."""

import hashlib
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

END = datetime.now(UTC).replace(microsecond=0)


def revision(number: int) -> str:
    return hashlib.sha1(str(number).encode()).hexdigest()


def name(series: int) -> str:
    return f"suite{series // 50} case-{series}"


def write_history(path: Path, series: int, pushes: int, steps: int = 0, branches: int = 1, seed: int = 0) -> np.ndarray:
    """A long CSV in which each series rises by 8% at `steps` pushes. Returns the series' last levels."""
    chance = np.random.default_rng(seed)
    room = (pushes - 40) // max(1, steps)
    step_pushes = 20 + room * np.arange(steps) + chance.integers(0, max(1, room - 20), (series, steps))
    levels, names = chance.uniform(50, 5000, series), [name(each) for each in range(series)]
    with path.open("w") as out:
        out.write("revision,time,branch,benchmark,value,unit\n")
        for push in range(pushes):
            levels *= np.where((step_pushes == push).any(axis=1), 1.08, 1)
            values = (levels * chance.normal(1, 0.01, series)).round(3).tolist()
            time = (END - timedelta(hours=pushes - push)).isoformat()
            for branch in range(branches):
                start = f"{revision(push)},{time},{f'release/{branch}' if branch else 'main'},"
                out.writelines(f"{start}{each},{value},ms\n" for each, value in zip(names, values, strict=True))
    return levels


def results(levels: np.ndarray, chance: np.random.Generator) -> bytes:
    """One run of the first series of a history, in github-action-benchmark's format."""
    values = (levels * chance.normal(1, 0.01, len(levels))).round(3).tolist()
    return json.dumps([{"name": name(at), "unit": "ms", "value": value} for at, value in enumerate(values)]).encode()


def talos_job(chance: np.random.Generator) -> bytes:
    """Perfherder data of the size that Perfherder was timed on: 51 results with 500 samples."""
    samples = chance.normal(300, 3, (50, 10)).round(2).tolist()
    subtests = [{"name": f"page{at}", "value": each[0], "replicates": each} for at, each in enumerate(samples)]
    suite = {"name": "tp5o", "value": samples[0][1], "subtests": subtests}
    return json.dumps({"framework": {"name": "talos"}, "suites": [suite]}).encode()
