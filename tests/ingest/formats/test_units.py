import pytest

from ingest.formats import units


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (0.995, "ms", "us", 995),
        (995, "µs", "ms/op", 0.995),
        (1.1, "seconds", "ns/iter", 1_100_000_000),
        (2, "MS", "ms", 2),
        (1, "MiB", "bytes", 1_048_576),
        (3, "B/op", "kB", 0.003),
        (8, "Mbps", "MB/s", 1),
        (4.35, "ops/ms", "iter/sec", 4350),
        (1.5, "Melem/s", "Kelem/s", 1500),
    ],
)
def test_conversions_are_exact(value, source, target, expected):
    assert units.kind_of(source) == units.kind_of(target)
    assert units.convert(value, source, target) == expected
    assert value * units.factor(source, target) == pytest.approx(expected)


def test_unlike_units_are_of_different_kinds():
    unlike = ["ms", "B", "B/s", "ops/s", "MS/s", "allocs/op", "widgets", "time", ""]
    assert len(set(map(units.kind_of, unlike))) == len(unlike)
    with pytest.raises(ValueError, match="does not convert"):
        units.factor("ms", "B")


@pytest.mark.parametrize("unit", ["ops/s", "MB/s", "MS/s", "requests per second", "fps", "score", "GFLOPS", "runs/min"])
def test_higher_is_better(unit):
    assert not units.lower_is_better(unit)


@pytest.mark.parametrize("unit", ["ms", "ms/op", "ns/s", "B/op", "allocs/op", "errors/s", "widgets", ""])
def test_lower_is_better(unit):
    assert units.lower_is_better(unit)


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.00123, "s", "1.23 ms"),
        (1536000, "B", "1.54 MB"),
        (999.9, "us", "1 ms"),
        (-2500, "ns/op", "-2.5 µs"),
        (0, "ms", "0 ms"),
        (12345.6, "ops/s", "12,346 ops/s"),
        (0.5, "", "0.5"),
    ],
)
def test_format_value(value, unit, text):
    assert units.format_value(value, unit) == text
