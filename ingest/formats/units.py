"""Units: which convert to each other, which way is better, and how a value reads best."""

import re
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

_SECONDS = {
    name: Fraction(size)
    for size, names in {
        "1e-12": "ps picosecond",
        "1e-9": "ns nsec nanosecond nanos",
        "1e-6": "us µs μs usec µsec μsec microsecond micros",
        "1e-3": "ms msec millisecond millis msbestfitformat tsms",
        "1": "s sec second",
        "60": "min minute",
        "3600": "h hr hour",
        "86400": "day",
    }.items()
    for name in names.split()
}
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12, "ki": 2**10, "mi": 2**20, "gi": 2**30, "ti": 2**40}
_PREFIXES |= {"kilo": 10**3, "mega": 10**6, "giga": 10**9, "tera": 10**12, "kibi": 2**10, "mebi": 2**20, "gibi": 2**30}
_DATA = re.compile(rf"(?i:({'|'.join(_PREFIXES)})(b|bytes?|bits?))")
_COUNT = re.compile(r"([kKMGT]?)((?i:ops?|operations?|iters?|iterations?|it|elem|items?|req|requests?|flop|hz))")
_COUNTED = {"op": "ops", "it": "ops", "el": "items", "re": "req", "fl": "flop", "hz": "Hz"}
_ONE_OPERATION = {"op", "operation", "iter", "iteration", "it", "call", "loop"}
_ALIASES = {"sizeinbytes": "B", "bytespersecond": "B/s", "rps": "req/s", "hertz": "Hz", "percent": "%"}
_ALIASES |= {f"{prefix}bps": f"{prefix}bit/s" for prefix in ("", "k", "m", "g")}
_ALIASES |= {f"{prefix.lower()}flops": f"{prefix}flop/s" for prefix in ("", "M", "G", "T")}

_HIGHER_WORDS = re.compile(
    r"\b(throughput|thrpt|bandwidth|scores?|runs per|fps|[qtr]ps|[kmgt]?iops|[kmg]?hz|ipc|speedup|accuracy|hit rate"
    r"|per (s|sec|second|min|minute))\b"
)
_LOWER_WORDS = re.compile(
    r"\b(latency|time|duration|elapsed|memory|mem|rss|heap|size|bytes?|[kmg]i?b|allocs?|allocations?|allocated|cycles?"
    r"|instructions?|insns?|miss(es)?|faults?|errors?|failures?|gas|cpi|[nuµμm]s|sec|seconds?|joules?|watts?)\b"
)
_WASTE_WORDS = re.compile(r"\b(errors?|failures?|miss(es)?|faults?|allocs?|allocations?|drops?|dropped)\b")

_STEPS = {
    "s": ("s", "ms", "µs", "ns", "ps"),
    "B": ("TB", "GB", "MB", "kB", "B"),
    "B/s": ("TB/s", "GB/s", "MB/s", "kB/s", "B/s"),
}
_EXACT = Context(prec=60)


class _Unit(NamedTuple):
    kind: str  # The base unit.
    size: Fraction  # In the base unit.


def _seconds(word: str) -> Fraction | None:
    word = word.lower()
    return _SECONDS.get(word) or (_SECONDS.get(word.removesuffix("s")) if len(word) > 3 else None)


def _simple(word: str) -> _Unit:
    if seconds := _seconds(word):
        return _Unit("s", seconds)
    if data := _DATA.fullmatch(word):
        in_bits = data[2].lower().startswith("bit") or (data[2] == "b" and data[1][:1].isupper())
        return _Unit("B", Fraction(_PREFIXES.get(data[1].casefold(), 1), 8 if in_bits else 1))
    if count := _COUNT.fullmatch(word):
        noun = count[2].lower()
        kind = "items" if noun.startswith("item") else _COUNTED.get(noun[:2], noun)
        return _Unit(kind, Fraction(_PREFIXES[count[1].lower()]))
    return _Unit(word, Fraction(1))


@lru_cache(maxsize=4096)
def _parse(unit: str) -> _Unit:
    spelling = _ALIASES.get(unit.strip().lower(), unit).replace(" per ", "/")
    top, slash, bottom = (part.strip() for part in spelling.partition("/"))
    is_sample_rate = top in ("S", "MS") and _seconds(bottom)  # MS/s is megasamples.
    amount = _Unit(top, Fraction(1)) if is_sample_rate else _simple(top)
    if not slash or (bottom.lower() in _ONE_OPERATION and amount.kind in ("s", "B")):
        return amount
    if seconds := _seconds(bottom):
        return _Unit(f"{amount.kind}/s", amount.size / seconds)
    return _Unit(f"{amount.kind}/{'op' if bottom.lower() in _ONE_OPERATION else bottom}", amount.size)


def kind_of(unit: str) -> str:
    """The base unit, such as "s" for "ns/op", which all units that convert to each other share."""
    return _parse(unit).kind


@lru_cache(maxsize=4096)
def _ratio(from_unit: str, to_unit: str) -> Fraction:
    source, target = _parse(from_unit), _parse(to_unit)
    if source.kind != target.kind:
        raise ValueError(f"{from_unit!r} does not convert to {to_unit!r}")
    return source.size / target.size


@lru_cache(maxsize=4096)
def factor(from_unit: str, to_unit: str) -> float:
    """What to multiply by. The product can be off in its last digit, so values to be stored go through `convert`."""
    return float(_ratio(from_unit, to_unit))


def convert(value: float, from_unit: str, to_unit: str) -> float:
    """Converts the decimal that the harness printed, so that 0.995 ms is exactly 995 us."""
    if from_unit == to_unit:
        return value
    ratio = _ratio(from_unit, to_unit)
    return float(_EXACT.divide(_EXACT.multiply(Decimal(str(value)), ratio.numerator), ratio.denominator))


def _words(text: str) -> str:
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[\W_]+", " ", text).lower()


@lru_cache(maxsize=4096)
def direction(unit: str, metric: str = "") -> bool | None:
    """Whether lower is better, going by the unit and then by the metric's name. None when neither tells."""
    kind = kind_of(unit)
    if kind.partition("/")[0] == "s":
        return True
    if kind.endswith("/s"):
        return bool(_WASTE_WORDS.search(_words(unit)))
    for words in (_words(unit), _words(metric)):
        if _HIGHER_WORDS.search(words):
            return bool(_WASTE_WORDS.search(words))
        if _LOWER_WORDS.search(words):
            return True
    return True if kind.partition("/")[0] == "B" else None


def lower_is_better(unit: str) -> bool:
    return direction(unit) is not False


def is_known(unit: str) -> bool:
    return kind_of(unit) in ("s", "B", "%") or direction(unit) is not None


def format_value(value: float, unit: str) -> str:
    """Three significant digits in the handiest unit: 0.00123 s is "1.23 ms"."""
    if value and (steps := _STEPS.get(kind_of(unit))):
        fitting = next((step for step in steps if abs(value) * factor(unit, step) >= 0.9995), steps[-1])
        value, unit = value * factor(unit, fitting), fitting
    digits = f"{value:,.0f}" if 999.5 <= abs(value) < 1e15 else f"{value:.3g}"
    return f"{digits} {unit}".rstrip()
