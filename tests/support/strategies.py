import sys
import uuid

import pytest


@pytest.fixture
def strategies_module(tmp_path, monkeypatch):
    """Writes a module that can be imported, here and in child processes, and returns its name."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")

    def write(code):
        name = f"strategies_{uuid.uuid4().hex}"
        (tmp_path / f"{name}.py").write_text(code)
        sys.path_importer_cache.pop(str(tmp_path), None)
        return name

    return write
