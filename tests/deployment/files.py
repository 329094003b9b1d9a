"""Reads the files in docker/."""

import shlex

import yaml

from tests import ROOT

COMPOSE = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())


def instructions(name):
    """The words after each such instruction in the Dockerfile."""
    lines = (ROOT / "docker/Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith(f"{name} ")]


def settings(words):
    return dict(word.split("=", 1) for word in words if "=" in word and not word.startswith("#"))
