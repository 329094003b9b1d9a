import re

import pytest

from tests.docs.manual import runs
from tests.support.ab_folders import write_folder

pytestmark = pytest.mark.slow

# The shipped folder takes minutes.
WORKLOAD = "import os, time\ndef test_wait(): time.sleep(0.01 if 'baseline' in os.environ['SHERIFF_ARM'] else 0.5)"


def is_worse(name, table):
    return any(name in row and "worse" in row for row in table.splitlines())


@runs("ab-tests.md", "sheriff ab run")
@runs("ab-tests.md", "sheriff ab upload", "upload")
def test_run_analyze_compare_and_upload(block, upload, terminal, web):
    write_folder(terminal.folder, WORKLOAD).rename(terminal.folder / "AB_environments")
    for name, level in (("old", 100), ("new", 150)):
        terminal.write(f"{name}.json", "".join(f"BenchmarkParse-8 10 {level + run} ns/op\n" for run in range(5)))
    terminal.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # Those of this project would slow each run's start.
    ran, analysed, compared = (terminal.run(line, status=1) for line in block.lines)
    assert is_worse("test_wait", ran) and is_worse("test_wait", analysed) and is_worse("BenchmarkParse", compared)
    assert "test_wait" in (terminal.folder / "ab-results/index.html").read_text()

    alert = terminal.report_to(web)
    terminal.placeholders[r"(?<=--alert )41"] = str(alert["id"])
    printed = terminal.run(upload.text)
    [experiment] = web.list("experiments/", alert=alert["id"])
    assert re.findall(r"http\S+", printed) == [experiment["url"]]
    assert experiment["outcome"] == "fail"
