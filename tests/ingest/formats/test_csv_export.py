import csv
import io
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from ingest import formats
from ingest.formats.csv_export import write_csv
from ingest.formats.results import Alerting, Benchmark, Result, Run

text = st.text("a =+-@'\",;\t\r\n#[解\ufeff\x85", max_size=5)
name = text.filter(str.strip)
texts = st.lists(text, max_size=2).map(tuple)
number = st.floats(-1e99, 1e99)
window = st.none() | st.integers(1, 255)
severity = st.sampled_from(["normal", "critical"])
threshold = st.none() | st.floats(0, 100)
alertings = st.builds(Alerting, st.booleans(), threshold, st.booleans(), severity, window, window, window, texts)
benchmarks = st.builds(Benchmark, name, text, text, st.booleans(), text, text, text, alertings)
time = st.none() | st.datetimes(datetime(1970, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC))
tools = st.dictionaries(text, text, max_size=2).map(lambda versions: tuple(sorted(versions.items())))
runs = st.builds(Run, name, text, text, time, text, text, text, text, text, text, tools, texts)
results = st.builds(Result, benchmarks, runs, number, st.lists(number, max_size=3).map(tuple), text)


def exported(results, commits=()):
    out = io.StringIO(newline="")
    write_csv(results, out, commits)
    return out.getvalue()


@given(st.lists(results, max_size=3), st.lists(runs, max_size=2))
def test_export_then_import_loses_nothing(results, commits):
    report = formats.read(exported(results, commits).encode())
    assert (list(report.results), report.commits) == (results, commits)


def test_text_cannot_become_a_formula():
    header, row = csv.reader(io.StringIO(exported([Result(Benchmark("=1+1"), Run("@c"), -1.5)])))
    assert (header[:3], row[:3]) == (["revision", "benchmark", "value"], ["'@c", "'=1+1", "-1.5"])
