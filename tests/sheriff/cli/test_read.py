import json

from tests.ingest.formats import samples
from tests.support.commands import invoke


def read(content, *options):
    return invoke("read", "-", *options, stdin=samples.as_bytes(content))


def test_json_stands_alone_on_standard_output(tmp_path):
    (tmp_path / "go.txt").write_text(samples.GO)
    done = invoke("read", tmp_path / "go.txt", "--json")
    expected = {"name": "m/a.BenchmarkA-8", "metric": "ns/op", "value": 20, "unit": "ns/op", "lower_is_better": True}
    assert json.loads(done.stdout)[0].items() >= (expected | {"samples": [10, 30], "revision": None}).items()
    assert (done.exit_code, done.stderr) == (0, "Warning: BenchmarkBad failed.\n")


def test_options_join_a_name_that_is_not_unique_without_them():
    rows = json.loads(read("revision,benchmark,value,options\nc,a,1,pgo\nc,a,2,\nc,b,3,pgo", "--json").stdout)
    assert [row["name"] for row in rows] == ["a [pgo]", "a", "b"]


def test_the_table_shows_markup_and_escapes_as_text():
    done = read([{"name": "[red]\x1b[2J", "value": 0.00123, "unit": "s"}])
    assert done.stdout.splitlines()[1].split() == ["1.23", "ms", "lower", "[red]\\x1b[2J"]


def test_bad_input_exits_with_2():
    done = read(samples.GO, "--format", "jmh")
    assert (done.exit_code, done.stdout) == (2, "")
    assert "not in the format jmh" in done.stderr
