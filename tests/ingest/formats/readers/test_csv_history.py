from datetime import UTC, datetime

import pytest

from ingest.errors import InputError
from tests.ingest.formats.samples import LONG_CSV, WIDE_CSV, read


def saved_with(delimiter=",", times=("2024-03-01T10:00:00Z", "2024-03-14T11:30:00Z"), values=("1234.5", "0.125")):
    text = LONG_CSV.replace(",", delimiter).replace("1234.5", values[0]).replace("0.125", values[1])
    return text.replace("2024-03-01T10:00:00Z", times[0]).replace("2024-03-14T11:30:00Z", times[1])


def test_long():
    results, warnings = read(LONG_CSV)
    assert [(run.revision, it.name, value, it.lower_is_better) for it, run, value, *_ in results] == [
        ("a1", "café", 1234.5, True),
        ("a1", "encode", 5000, False),
        ("b2", "café", 0.125, True),
    ]
    assert (results[0].run.time, warnings) == (datetime(2024, 3, 1, 10, tzinfo=UTC), [])


def test_wide_without_revisions():
    assert [(run.revision, it.name, it.unit, value) for it, run, value, *_ in read(WIDE_CSV)[0]] == [
        ("2024-03-01T00:00:00Z", "parse (ms)", "ms", 1234.5),
        ("2024-03-01T00:00:00Z", "load", "", 10),
        ("2024-03-14T00:00:00Z", "parse (ms)", "ms", 0.125),
    ]


@pytest.mark.parametrize(
    "content",
    [
        saved_with(";", values=("1234,5", "0,125")),
        saved_with(";", values=("1.234,5", "1,25E-01")),
        saved_with("\t", values=("1\xa0234,5", "0,125")),
        saved_with(values=('"1,234.50"', ".125")),
        saved_with(", "),
        "sep=;\n" + saved_with(";"),
        "Nightly results,,\nDate,2024-05-01\n\n" + LONG_CSV,
        "# exported\n" + LONG_CSV + "# end, at last\n",
        LONG_CSV.replace("\n", ",,\r\n,,,,\r\n"),
        LONG_CSV.replace("\n", "\r"),
        LONG_CSV.replace("b2", LONG_CSV.partition("\n")[0] + "\nb2"),
        LONG_CSV.replace("revision,time,benchmark,value,unit", "Commit,Date,Name,VALUE,Units"),
        saved_with(times=("2024-03-01,10:00", "2024-03-14,11:30")).replace("time", "date,time"),
        *(LONG_CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(
            saved_with(times=times)
            for times in [
                ("3/1/2024 10:00 AM", "3/14/2024 11:30 AM"),
                ("01/03/24 10:00", "14/03/24 11:30"),
                ("2024.03.01 11:00:00 +0100", "2024/3/14 11:30"),
                ("1 Mar 2024 12:00 GMT+2", "Thu Mar 14 12:30:00 CET 2024"),
                ("1709287200", "1710415800000"),
                ("45352.4166666667", "45365.4791666667"),
            ]
        ),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(content):
    assert read(content)[0] == read(LONG_CSV)[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved_with(times=("01/03/2024", "02/03/2024")), "Line 2, column time: .* day or the month first"),
        (saved_with(times=("March", "April")), "Line 2, column time: 'March' is not a date"),
        (saved_with(values=('"1,234"', "7")), "Line 2, column value: .* decimals or thousands"),
        (saved_with(values=("1", "fast")), "Line 4, column value: 'fast' is not a number"),
        (saved_with(values=("1,5", "2")), "Line 2, 6 cells under a header of 5"),
        (LONG_CSV.replace("encode", '"encode'), "never closed"),
        (LONG_CSV.replace("b2,2024-03-14T11:30:00Z", ","), "Line 4, column revision: the cell is empty"),
        (LONG_CSV.replace("benchmark", "scenario"), "If 'scenario' has the names"),
        ("revision,a,a\nc1,1,2\n", "two columns are named 'a'"),
        ("revision,benchmark,value,lower_is_better\nc1,a,1,maybe\n", "column lower_is_better"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_late_row_settles_an_unclear_number():
    results, _ = read("revision,a\n" + 'c1,"1,234"\n' * 6000 + 'c2,"1,234.5"\n')
    assert results[0].value == 1234


def test_a_missing_value_is_a_warning_and_never_zero():
    results, warnings = read("revision,benchmark,value\nc1,a,\nc2,a,NaN\nc3,a,#N/A\nc4,a,inf\nc5,a,0\nc5,a,1\n")
    assert ([result.value for result in results], len(warnings)) == ([0, 1], 4)


def test_a_wide_column_of_durations_may_be_named_time():
    results, warnings = read("commit,time,notes\nc1,1.5,first try\n")
    assert [(result.benchmark.name, result.value) for result in results] == [("time", 1.5)]
    assert "notes" in warnings[0]


def test_values_without_benchmark_names_are_read_with_a_warning():
    results, warnings = read("revision,value\nc1,1\n")
    assert results[0].benchmark.name == "value"
    assert "No column is named benchmark" in warnings[0]


def test_a_header_with_very_many_columns():
    names = [f"a_benchmark_with_a_long_name_{number}" for number in range(20_000)]
    results, _ = read(f"revision,{','.join(names)}\nc1{',1' * len(names)}\n")
    assert [result.benchmark.name for result in results] == names


def test_names_come_back_unchanged():
    names = ["解析/大", "'quoted'", "#1", "PERFHERDER_DATA: {}", "a;b|c", "NaN"]
    results, _ = read("benchmark,revision,value\n" + "".join(f"{name},c1,1\n" for name in names))
    assert [result.benchmark.name for result in results] == names
