"""Whatever it is given, a reader either raises InputError or gives results that are safe to store."""

import copy
import gzip
import io
import json
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest import formats
from ingest.errors import InputError
from ingest.formats.csv_export import write_csv
from tests.ingest.formats import samples
from tests.ingest.formats.samples import as_bytes, read

FILES = [file for files in samples.ALL.values() for file in files]
DOCUMENTS = [file for file in FILES if not isinstance(file, str)] + [json.loads(samples.DATA_JS.partition("=")[2])]
ODD_VALUES = [None, True, 0, -1, 10**400, 1e308, math.nan, math.inf, "", "NaN", "\0", "\ud800", "İb", "x" * 3000]
ODD_VALUES += [[], {}, [None], [[]], [{}], ["\ud800"], {"\ud800": {}}, [1e308, 1e308], "0001-01-01T00:00+23:00"]
ODD_BYTES = [b"", b"\0", b"\xff", b"\n", b"\r", b'"', b",", b";", b"[", b"{", b"\\", b".", b"-", b"9" * 400, b"1e999"]


def check(data):
    try:
        results, warnings = read(data)
    except InputError as error:
        assert str(error).encode()
        return
    out = io.StringIO()
    write_csv(results, out)
    assert not re.search("[\0\ud800-\udfff]", out.getvalue() + "".join(warnings))
    assert all(math.isfinite(number) for result in results for number in (result.value, *result.samples))


def paths(node, path=()):
    yield path
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield from paths(child, (*path, key))


@pytest.mark.parametrize("document", DOCUMENTS)
def test_any_field_may_hold_anything(document):
    for *parents, key in list(paths(document))[1:]:
        changed = parent = copy.deepcopy(document)
        for step in parents:
            parent = parent[step]
        for value in ODD_VALUES:
            parent[key] = value
            check(f"window.BENCHMARK_DATA = {json.dumps(changed)}" if "entries" in document else changed)
        del parent[key]
        check(changed)


@settings(max_examples=1500)
@given(
    st.sampled_from([*map(as_bytes, FILES), gzip.compress(as_bytes(samples.LONG_CSV), mtime=0)]),
    st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 9), st.sampled_from(ODD_BYTES) | st.binary()), max_size=4),
)
def test_damaged_files(data, edits):
    for place, length, replacement in edits:
        place %= len(data) + 1
        data = data[:place] + replacement + data[place + length :]
    check(data)


@given(st.binary(), st.sampled_from(formats.format_names()))
def test_any_bytes_as_any_format(data, format):
    check(data)
    try:
        read(data, format)
    except InputError as error:
        assert str(error)


@settings(max_examples=500)
@given(st.lists(st.text("0123456789./-:, +TZeE٣²MarPM", max_size=24), min_size=2, max_size=2))
def test_any_date_and_number(cells):
    check('time,a\n"{}","{}"\n'.format(*cells))
    check('revision,a\nc1,"{1}"\nc2,"{0}"\n'.format(*cells))


@pytest.mark.parametrize(
    "start", ["", "Benchmark", "BenchmarkA 1", "test ", "bench: ", "a time: [", "PERFHERDER_DATA:", "revision,a\nc1,"]
)
@pytest.mark.parametrize("filling", [" ", "1", "1 ", '"', "\n ", "x ...", "Running ", "PERFHERDER_DATA: ", "time: "])
def test_long_repeats_do_not_hang(start, filling):
    """At this length, time that grows with the square would be minutes."""
    check(f"test a ... bench: 1 ns\n{start}{filling * (100_000 // len(filling))}!")
    check(f"{start}{filling * (100_000 // len(filling))}!")
