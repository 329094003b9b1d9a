"""Times the graph of seven series over a year: on the server, until it is drawn, and while it is panned."""

import random
import shutil
import time
from datetime import UTC, datetime, timedelta
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.service.rig import Rig, row, table
from tests.browser.conftest import QUIET

SERIES = 7
SIZES = (3_650, 10_000)  # Commits in the year.
PAN = """async () => {
  const chart = document.getElementById("chart"), gaps = [];
  for (let count = 0, last = performance.now(); count < 60; count++) {
    chart.dispatchEvent(new WheelEvent("wheel", { deltaX: count < 30 ? 6 : -6, bubbles: true }));
    await new Promise(requestAnimationFrame);
    gaps.push(performance.now() - last);
    last = performance.now();
  }
  return gaps;
}"""


def history(commits: int) -> str:
    noise, now, rows = random.Random(commits), datetime.now(UTC), ["revision,time,benchmark,value,unit"]
    levels = [noise.uniform(20, 900) for _ in range(SERIES)]
    for number in range(commits):
        commit = f"{noise.getrandbits(160):040x},{(now - timedelta(days=364 * (1 - number / commits))).isoformat()}"
        for index in range(SERIES):
            if noise.random() < 6 / commits:
                levels[index] *= noise.choice([0.92, 1.06, 1.1])
            if noise.random() < 0.97:
                rows.append(f"{commit},benchmark {index},{levels[index] * noise.gauss(1, 0.01):.3f},ms")
    return "\n".join(rows)


def server_ms(page: Page, url: str) -> float:
    """Until the answer's first byte, by the browser's clock."""
    script = """async (url) => {
      await (await fetch(url)).text();
      await new Promise((resolve) => setTimeout(resolve, 20));
      const entry = performance.getEntriesByName(url).at(-1);
      return entry.responseStart - entry.requestStart;
    }"""
    return median(page.evaluate(script, url) for _ in range(15))


def drawn_ms(page: Page, url: str) -> float:
    page.goto(url)
    return float(page.locator("#graph[data-drawn]").get_attribute("data-drawn") or "nan")


def _figures(rig: Rig, page: Page, commits: int) -> dict[str, float]:
    service, project = rig.service, f"year-{commits}"
    client = service.client(project)
    (path := rig.folder / "history.csv").write_text(history(commits))
    rig.load(project, path)
    client.settle()
    query = "".join(f"series={each['id']}&" for each in client.get("series/").json()["results"])
    pages, api = f"{service.url}/p/{project}/", f"{service.url}/api/v1/projects/{project}/"
    graph = f"{pages}graph/?{query}days=365"
    tools = page.context.new_cdp_session(page)
    tools.send("Network.clearBrowserCache")
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_ms() -> float:
        """Of the page's main thread, since it was opened. Other work on the machine hardly changes it."""
        return 1000 * next(
            each["value"] for each in tools.send("Performance.getMetrics")["metrics"] if each["name"] == "ThreadTime"
        )

    first, *later = (drawn_ms(page, graph) for _ in range(6))
    drawing_cpu = cpu_ms()
    page.keyboard.press("+")
    time.sleep(0.5)
    before_panning = cpu_ms()
    frames = sorted(page.evaluate(PAN))
    return {
        "drawn, first visit": first,
        "drawn, later visits": median(later),
        "drawn, CPU time": drawing_cpu,
        "frame while panning, CPU time": (cpu_ms() - before_panning) / len(frames),
        "frame while panning, median": median(frames),
        "frame while panning, 95th percentile": frames[56],
        "server: empty endpoint": server_ms(page, f"{service.url}/healthz"),
        "server: graph page": server_ms(page, graph),
        "server: points of a year": server_ms(page, f"{api}graph/?{query}days=365"),
        "server: points of 14 days": server_ms(page, f"{api}graph/?{query}days=14"),
        "server: series list": server_ms(page, f"{pages}series/"),
    }


def measure(rig: Rig) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 850})
        session = {"name": "sessionid", "value": rig.browser.cookies["sessionid"], "url": rig.service.url}
        page.context.add_cookies([session])
        columns = [_figures(rig, page, commits) for commits in SIZES]
    table(f"{SERIES} series on {rig.database}, in ms", *(f"{commits:,} commits" for commits in SIZES))
    for name in columns[0]:
        row(name, *(f"{column[name]:.0f}" for column in columns))
