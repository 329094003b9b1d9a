import gzip
import json

import pytest

from ingest import formats
from ingest.errors import InputError, TooLargeError
from ingest.formats import limits
from tests.ingest.formats import samples
from tests.ingest.formats.samples import as_bytes, read

SAMPLES = [pytest.param(name, as_bytes(file), id=name) for name, files in samples.ALL.items() for file in files]


def test_every_format_has_a_sample():
    assert formats.format_names() == sorted(samples.ALL)


@pytest.mark.parametrize(("name", "data"), SAMPLES)
def test_content_tells_the_format_however_it_is_packed(name, data, tmp_path):
    assert formats.read(data).format == name
    results, _ = read(data)
    assert results and "secret-host" not in repr(results)
    assert read(data, name)[0] == read(gzip.compress(data))[0] == read(data.decode().encode("utf-16"))[0] == results
    (tmp_path / "file").write_bytes(gzip.compress(data))
    progress = []
    assert list(formats.read_path(tmp_path / "file", on_progress=progress.append).results) == results
    assert progress == sorted(progress) and progress[-1] == 1


@pytest.mark.parametrize("indent", [None, 2])
def test_json_amid_other_output(indent):
    output = f"make: up to date\n{json.dumps(samples.HYPERFINE, indent=indent)}\n[done]\n"
    assert read(output) == read(samples.HYPERFINE)
    with pytest.raises(InputError):
        read(output * 2)


@pytest.mark.parametrize(
    ("content", "format", "message"),
    [
        (b"", None, "empty"),
        (b"hello", None, "starts with 'hello' and is in none of the formats"),
        (b'{"suites":\n[1,', None, "broken at line 2"),
        (gzip.compress(b"x" * 100)[:-9], None, "gzip data is damaged"),
        (samples.GO, "jmh", "not in the format jmh"),
        (samples.GO, "junit", "no format 'junit'"),
        (samples.PYTEST_BENCHMARK | {"benchmarks": [{"stats": []}]}, None, r"benchmarks\[0\].stats"),
        (b"[" * 100_000, None, "nested deeper"),
        (b"[" + b"[[]," * 70 + b"1" + b"]" * 71, None, "nested deeper"),
        ([{"name": "n" * 1001, "value": 1}], None, "1000"),
        (f"revision,{'n' * 1001}\nc1,1", None, "longer than the limit of 1,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_with_the_cause(content, format, message):
    with pytest.raises(InputError, match=message):
        read(content, format)


def test_brackets_in_names_are_not_nesting():
    name = '\\"' + "[" * 100
    assert read([{"name": name, "value": 1}])[0][0].benchmark.name == name


@pytest.mark.parametrize(
    ("start", "filling", "message"),
    [
        (b"", b"x", "bytes unpacked"),
        (b"", b"\n", "lines"),
        (b"revision,benchmark,value\n", b"x", "characters in a line"),
        (b"revision,benchmark,value\n", b"," * 999 + b"\n", "cells"),
    ],
)
def test_a_gzip_bomb_is_refused(start, filling, message):
    member = gzip.compress(filling * (1_000_000 // len(filling)))
    with pytest.raises(TooLargeError, match=message):
        read(gzip.compress(start) + member * 1000)


def test_too_many_objects_are_refused_before_they_are_made():
    with pytest.raises(TooLargeError, match="objects and arrays"):
        read(b"[" + b"{}," * limits.MAX_CONTAINERS + b"{}]")


def test_the_limit_on_series():
    rows = [f"c1,b{number},1\n" for number in range(limits.MAX_SERIES + 1)]
    assert len(read("revision,benchmark,value\n" + "".join(rows[:100_000]))[0]) == 100_000
    with pytest.raises(TooLargeError, match="series"):
        read("revision,benchmark,value\n" + "".join(rows))


def test_a_file_of_failures_gives_a_bounded_number_of_warnings():
    results, warnings = read("".join(f"--- FAIL: Benchmark{number}\n" for number in range(1000)))
    assert (results, len(warnings)) == ([], limits.MAX_WARNINGS + 1)


def test_text_that_no_database_takes_is_mended():
    results, warnings = read([{"name": "a\0b\ud800", "value": 1}])
    assert (results[0].benchmark.name, len(warnings)) == ("a\ufffdb\ufffd", 1)


def test_real_files(shared_data):
    folder = shared_data / "formats"
    for expected in json.loads((folder / "expected.json").read_text()):
        report = formats.read_path(folder / expected["file"])
        names = {result.benchmark.name for result in report.results}
        assert (report.format, len(names)) == (expected["format"], expected["with_value"]), expected["file"]
