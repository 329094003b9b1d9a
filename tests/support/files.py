"""Small files of results, as harnesses and people write them."""

import json


def history_csv(values, first=1, prefix="c", unit="ms"):
    """`values` is a list for `parse`, or lists by name. None is a commit on which the benchmark did not run."""
    rows = [
        f"{prefix}{number},{name},{value!r},{unit}\n"
        for name, series in (values if isinstance(values, dict) else {"parse": values}).items()
        for number, value in enumerate(series, first)
        if value is not None
    ]
    return "revision,benchmark,value,unit\n" + "".join(rows)


def perfherder(*suites):
    return json.dumps({"framework": {"name": "talos"}, "suites": suites})


def one_result(value):
    return json.dumps([{"name": "parse", "unit": "ms", "value": value}])
