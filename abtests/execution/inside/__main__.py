"""Usage: python THIS_FOLDER TASK.json PYTEST_ARGUMENT..."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    import pytest
    from sheriff_plugin import Plugin

    # Last, unlike with `python -m pytest`: the arm's version of a package must win over the working tree's.
    sys.path.append(str(Path.cwd()))
    sys.exit(pytest.main(sys.argv[2:], plugins=[Plugin(json.loads(Path(sys.argv[1]).read_bytes()))]))
