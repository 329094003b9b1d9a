"""The sample's generated results. Each series tells of one thing that sheriffs meet."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from random import Random
from statistics import median

from ingest.formats.results import Benchmark, Result, Run
from ingest.git import Commit
from sheriff.demo import repository as at

LINUX, MAC = "Linux x86_64", "macOS arm64"
SAMPLES = 5
FLAKY = "sync/conflict-resolution"
FLAKY_STEPS = {30: 1.035, 55: 0.965, 82: 1.04, 108: 0.962, 134: 1.038, 156: 0.963, 178: 1.036}
OUTLIER = ("page-load/search", 176)


@dataclass(frozen=True)
class Story:
    suite: str
    name: str
    level: float
    unit: str = "ms"
    noise: float = 0.008
    steps: Mapping[int, float] = field(default_factory=dict)  # The factor by which each commit of main moves it.
    release_steps: Mapping[int, float] | None = None  # Without these, it does not run on the release branch.
    variants: tuple[tuple[str, str, float], ...] = ((LINUX, "", 1.0),)  # Platform, options and relative level.
    runs_on: Callable[[int], bool] = lambda number: True


EVERYWHERE = ((LINUX, "", 1.0), (LINUX, "pgo", 0.88), (MAC, "", 0.8))
STORIES = [
    Story(
        "pages",
        "scroll/frame-time",
        8.1,
        steps={at.SHADOWS_ADDED: 1.14},
        variants=EVERYWHERE,
        release_steps={at.SHADOWS_PICKED: 1.14},
    ),
    Story("pages", "page-load/gallery", 840, steps={at.SHADOWS_ADDED: 1.06}, release_steps={at.SHADOWS_PICKED: 1.17}),
    Story("pages", "page-load/search", 310, release_steps={}),
    Story(
        "pages", "start-up/cold", 1250, steps={at.FONTS_ADDED: 1.21, at.FONTS_BACKED_OUT: 1 / 1.21}, release_steps={}
    ),
    Story("pages", "network/handshake", 46, steps={at.CACHE_REMOVED: 1.09}, release_steps={}),
    Story("pages", "memory/idle", 412e6, "B", 0.002, steps=dict.fromkeys(range(60, 170), 1.0009)),
    Story("pages", "bundle/size", 2_480_000, "B", 0, steps={at.SOURCE_MAPS_ADDED: 1.31}, release_steps={}),
    Story("pages", FLAKY, 95, noise=0.006, steps=FLAKY_STEPS),
    Story("media", "decode/jpeg", 5200, "ops/s", steps={at.DECODER_FASTER: 1.25}),
    Story("media", "decode/audio", 880, "ops/s", noise=0.06),
    Story("media", "decode/video", 240, "ops/s", runs_on=lambda number: number < at.VIDEO_DROPPED),
    Story("compile", "compile/templates", 3.4, "s", steps={at.COMPILER_UPDATED: 1.08}),
    Story("crypto", "crypto/sign", 128, "us", steps={at.NEW_MACHINES: 1.16}),
    *(
        Story("storage", f"storage/{name}", level, "us", steps={at.NOISY_NEIGHBOUR: 1.07})
        for name, level in {"get": 41, "put": 96, "scan": 730, "delete": 58, "compact": 5100, "open": 1900}.items()
    ),
    # Few commits measure this one, so its alert has several suspects, of which one really is slower.
    Story(
        "text",
        "BenchmarkDistinctWords",
        42_000,
        "ns/op",
        steps={at.WORDS_SLOWER: 3.1},
        runs_on=lambda number: number % 8 == 0,
    ),
]


def generate(commits: dict[str, list[Commit]]) -> Iterator[list[Result]]:
    """The results of one branch and suite at a time."""
    chance = Random(0)
    for branch, own in commits.items():
        for suite in dict.fromkeys(story.suite for story in STORIES):
            stories = [s for s in STORIES if s.suite == suite and (branch == at.MAIN or s.release_steps is not None)]
            results = [
                result
                for number, commit in enumerate(own)
                for story in stories
                if story.runs_on(number)
                for result in _measure(story, branch, number, commit, chance)
            ]
            if results:
                yield results


def _measure(story: Story, branch: str, number: int, commit: Commit, chance: Random) -> Iterator[Result]:
    on_main = branch == at.MAIN
    level = story.level
    for steps, until in (
        (story.steps, number if on_main else at.FORK),
        (story.release_steps or {}, -1 if on_main else number),
    ):
        for place, factor in steps.items():
            level *= factor if place <= until else 1
    if (story.name, number) == OUTLIER:
        level *= 1.6
    machine = "Generated CPU B" if story.suite == "crypto" and number >= at.NEW_MACHINES else "Generated CPU A"
    tools = (("compiler", "14.1" if number >= at.COMPILER_UPDATED else "13.2"),) if story.suite == "compile" else ()
    run = Run(commit.revision, branch, suite=story.suite, machine=machine, tools=tools)
    for platform, options, scale in story.variants:
        centre = level * scale * chance.gauss(1, story.noise)
        samples = [float(f"{centre * chance.gauss(1, story.noise / 2):.5g}") for _ in range(SAMPLES)]
        metric = story.unit if story.suite == "text" else ""
        benchmark = Benchmark(story.name, metric, story.unit, story.unit != "ops/s", platform, options)
        yield Result(benchmark, run, median(samples), samples)
