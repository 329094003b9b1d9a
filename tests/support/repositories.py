"""Real git repositories for tests."""

import os
import subprocess
from pathlib import Path

START = 1_700_000_000


class Repo:
    def __init__(self, path):
        self.path = Path(path)
        self.clock = START

    @classmethod
    def create(cls, path):
        Path(path).mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "--initial-branch=main")
        repo.git("config", "uploadpack.allowFilter", "true")
        return repo

    def git(self, *arguments):
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "Tëst Author", f"GIT_{role}_EMAIL": "author@example.com"}
            environment[f"GIT_{role}_DATE"] = f"{self.clock} +0000"
        done = subprocess.run(["git", *arguments], cwd=self.path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Change", files=None):
        """Commits `files`, a mapping from names to text, an hour after the commit before."""
        self.clock += 3600
        for name, text in (files or {}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        if files:
            self.git("add", "--all")
        self.git("commit", "--allow-empty", "--allow-empty-message", "-m", message)
        return self.git("rev-parse", "HEAD")

    def history(self, count, prefix="c"):
        return [self.commit(f"{prefix}{n}", {f"{prefix}{n}.txt": "text"}) for n in range(1, count + 1)]

    def merge(self, revision):
        self.clock += 3600
        self.git("merge", "--no-ff", "-m", "Merge", revision)
        return self.git("rev-parse", "HEAD")

    def clone(self, path, *options):
        self.git("clone", *options, self.path.as_uri(), str(path))
        return Repo(path)
