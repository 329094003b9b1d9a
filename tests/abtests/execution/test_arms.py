import math
import platform

import dask.config
import pytest

from abtests.execution.arms import load_plan
from abtests.execution.clusters import local_request, option_warnings
from abtests.execution.dask_config import as_variables
from abtests.execution.inside.sheriff_cluster import undeclared
from abtests.execution.software import resolve
from tests import ROOT
from tests.support.ab_folders import write_files, write_folder


@pytest.mark.parametrize(
    ("date", "arms", "markers", "pip"),
    [
        ("2023-01", ["baseline", "sample", "null_hypothesis"], "", "dask==2022.12.0"),
        ("2024-03", ["baseline", "null_hypothesis"], "", "dask-expr==1.0.0"),
        ("2025-06", ["baseline", "sample", "null_hypothesis"], "not tpch_nondask", "git+https://github.com/dask/dask@"),
    ],
)
def test_coileds_folders_load_unchanged(cli, shared_data, date, arms, markers, pip):
    folder = shared_data / "ab" / "coiled" / date / "AB_environments"
    plan = load_plan(folder)
    assert ([arm.name for arm in plan.arms], plan.markers, plan.most_clusters) == (arms, markers, 5)
    assert any(requirement.text.startswith(pip) for requirement in plan.arms[1].software.pip)
    assert plan.arms[0].cluster_options("small_cluster").items() >= {"n_workers": 10, "package_sync": True}.items()
    result = cli("ab", "run", folder)
    assert (result.exit_code, result.data["results"]) == (0, [])
    assert "off, because repeat is 0" in result.stderr


def test_the_shipped_folder_is_off_and_whole():
    plan = load_plan(ROOT / "AB_environments")
    assert (plan.repeat, plan.warnings, len(plan.target_paths())) == (0, (), 1)
    assert plan.arms[1].dask == {"distributed": {"scheduler": {"work-stealing": False}}}


def test_cluster_options_merge_in_order(tmp_path):
    own = "default: {b: arm, c: arm, d: arm, deep: {y: [2]}}\nsmall: {d: arm small}"
    shared = "default: {a: all, b: all, deep: {x: 1, y: [1, 1]}}\nsmall: {c: small, d: small}"
    write_files(tmp_path, {"cluster_kwargs.yaml": shared})
    arm = load_plan(write_folder(tmp_path, b_cluster=own)).arms[1]
    assert arm.clusters["small"] == {"a": "all", "b": "arm", "c": "small", "d": "arm small", "deep": {"x": 1, "y": [2]}}


def test_options_that_mean_nothing_locally_are_warned_of(tmp_path):
    options = "default: {n_workers: 1, worker_vm_types: [m6i], worker_options: {nthreads: 3}}"
    arms = load_plan(write_folder(tmp_path, b_cluster=options)).arms
    assert "mean nothing locally, and are ignored: worker_vm_types." in next(
        option_warnings(arms, ["default"], "local")
    )
    assert local_request(arms[1].clusters["default"])["local"] == {
        "n_workers": 1,
        "threads_per_worker": 3,
        "scheduler_kwargs": {},
    }


LAUGHS = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("AB_b.dask.yaml", None, "AB_b.dask.yaml is missing"),
        ("config.yaml", None, "config.yaml is missing"),
        ("AB_c.dask.yaml", "", "AB_c.conda.yaml is missing"),
        ("AB_b.dask.yaml", "a: 1\nb: c: d\n", "AB_b.dask.yaml, line 2: bad YAML"),
        ("AB_b.dask.yaml", "a: 1\n\na: 2\n", "line 3: a is already set on line 1"),
        ("AB_b.dask.yaml", "# list\n- a\n", "line 2: expected `key: value`"),
        ("AB_b.dask.yaml", LAUGHS, "over the limit"),
        ("AB_b.dask.yaml", "a: &a [*a]", "over the limit"),
        ("AB_b.cluster.yaml", "default:\n  name: mine\n", "line 2: name cannot be set"),
        ("AB_b.cluster.yaml", "default:\n  n_workers: many\n", "line 2: n_workers must be"),
        ("AB_b.cluster.yaml", "n_workers: 2\n", "line 1: n_workers must be a cluster's options"),
        ("AB_b.conda.yaml", "dependencies:\n - pip\n - pips: [a]\n", "line 3: a dependency is"),
        ("AB_b.conda.yaml", "dependences: [numpy]\n", "line 1: dependences is no key"),
        ("AB_b.requirements.in", "dask\n-r gone.in\n", "AB_b.requirements.in, line 2: "),
        ("config.yaml", "targets: [work]\nrepeat: -1\n", "line 2: repeat must be"),
        ("config.yaml", "targets: [work]\n", "repeat is missing"),
        ("config.yaml", "repeat: 1\ntargets:\n - work\n - gone\n", "line 4: the target gone is not in"),
    ],
)
def test_faults_are_named_before_anything_starts(cli, tmp_path, name, text, message):
    folder = write_folder(tmp_path)
    if text is None:
        (folder / name).unlink()
    else:
        (folder / name).write_text(text)
    result = cli("ab", "run", folder, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_baseline_is_required(cli, tmp_path):
    folder = write_folder(tmp_path)
    for path in folder.glob("AB_baseline.*"):
        path.unlink()
    assert "AB_baseline.conda.yaml is missing" in cli("ab", "run", folder).stderr


THIS_PYTHON = ".".join(platform.python_version_tuple()[:2])


@pytest.mark.parametrize(
    ("conda", "installer"),
    [
        ("# nothing", ""),
        ("dependencies: [pip, {pip: [dask]}]", "pip"),
        (f"dependencies: ['python ={THIS_PYTHON}', {{pip: [dask]}}]", "pip"),
        ("dependencies: [python=3.1, {pip: [dask]}]", "conda"),
        ("dependencies: [numpy]", "conda"),
    ],
)
def test_conda_is_used_only_when_needed(tmp_path, conda, installer):
    assert load_plan(write_folder(tmp_path, b_conda=conda)).arms[1].software.installer == installer


def test_the_fingerprint_follows_all_that_is_installed(repo, tmp_path):
    folder = write_folder(tmp_path)
    files = {"more.in": "toolz==1.0", "limits.txt": "dask<3000", "mine/code.py": "a = 1"}
    requirements = f"-r ../more.in\n-c ../limits.txt\n../mine\ngit+file://{repo.path}@main  # moves\n"
    write_files(tmp_path, files | {"AB/AB_b.requirements.in": requirements})
    seen = []
    for change in [None, *files, None]:
        if change:
            write_files(tmp_path, {change: files[change] + "1"})
        else:
            repo.commit()
        seen += [resolve(load_plan(folder).arms[1].software).fingerprint for _ in range(2)]
    assert seen[::2] == seen[1::2]
    assert len(set(seen)) == 5


def test_dask_reads_the_variables_back():
    config = {"a": {"b-c": False, "text": "1", "most": math.inf, "none": None, "list": [1], "by": {"GPU": 1, "x": 2}}}
    found = dask.config.collect_env(as_variables(config))
    assert {key: dask.config.get(f"a.{key}", config=found) for key in config["a"]} == config["a"]


def test_misspelt_settings_are_noticed():
    keys = ["distributed.scheduler.work-steeling", "distributed.scheduler.work-stealing", "mine.delay"]
    assert undeclared([*keys, "distributed.worker.resources.GPU"]) == {keys[0]: keys[1]}
