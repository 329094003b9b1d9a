import pytest

from ingest import formats
from ingest.formats.table import Table
from tests.ingest.formats.samples import HYPERFINE, as_bytes


def table(content):
    return Table.from_report(formats.read(as_bytes(content)), "main")


@pytest.mark.parametrize(
    "csv",
    [
        "revision,parent,time,a\nc,b,2024-01-01,1\na,,2024-01-05,1\nb,a,2024-01-03,1",
        "revision,time,a\nc,2024-01-03,1\na,2024-01-01,1\nb,2024-01-02,1\na,2024-01-09,1",
        "revision,a\na,1\nb,1\nc,1\na,1",
        "revision,a\na,1\nb,\nc,1",
        "revision,benchmark,value\na,x,1\nb,,\nc,x,1",
        "revision,benchmark,value\na,,\nb,,\nc,,\nc,x,1\na,x,1",
        "revision,benchmark,value\na,x,1\nc,x,1\na,y,1\nb,y,1\nc,y,1",
        "revision,benchmark,value\na,x,1\na,y,1\nb,x,1\nc,x,1\nc,y,1\nb,y,1",
    ],
    ids=["parents", "times", "file", "empty row", "commit row", "commits first", "by benchmark", "backfilled"],
)
def test_push_order(csv):
    assert table(csv).order("main") == ["a", "b", "c"]


def test_walk_gives_each_series_in_push_order():
    history = table("revision,parent,branch,x\nb,a,,2\nlost,a,,9\na,,,1\nc,b,,3\nb,a,,2.5\na,,beta,7")
    assert [(it.series.branch, it.positions.tolist(), it.values.tolist()) for it in history.walk()] == [
        ("main", [0, 1, 1, 2], [1, 2, 2.5, 3]),
        ("beta", [0], [7]),
    ]


def test_units_convert_or_start_a_new_series():
    history = table("revision,benchmark,value,unit,samples,excluded\na,x,995,us,,\nb,x,0.995,ms,1 2,noisy\nc,x,5,B,,")
    assert [(it.series.benchmark.unit, it.values.tolist()) for it in history.walk()] == [("us", [995, 995]), ("B", [5])]
    assert (list(history.samples[1]), history.excluded) == ([1000, 2000], {1: "noisy"})
    assert history.warnings == ["x starts a new series: 'B' does not convert to 'us'."]


def test_a_file_without_revisions_keeps_its_points():
    assert [it.values.tolist() for it in table(HYPERFINE).walk()] == [[2], [1], [6]]


def test_an_empty_history():
    history = table("revision,benchmark,value\n")
    assert (len(history), list(history.walk()), history.branches) == (0, [], [])
