"""Writes small AB_environments folders."""

from textwrap import dedent


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(text))


def write_folder(root, tests="def test_it(client): pass", config="repeat: 1", **arm_files):
    """The arms baseline and b. `b_dask="…"` fills AB_b.dask.yaml, and so on."""
    files = {f"{arm}_{kind}": "" for arm in ("baseline", "b") for kind in ("conda", "dask", "cluster")} | arm_files
    write_files(root, {"AB/AB_{}.{}.yaml".format(*name.rsplit("_", 1)): text for name, text in files.items()})
    write_files(root, {"AB/config.yaml": f"targets: [work]\n{config}", "work/test_work.py": tests})
    return root / "AB"
