"""What an arm wants installed, and the fingerprint by which its environment is cached."""

import hashlib
import json
import os
import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from abtests.execution.yaml_files import YamlFile, read_text
from ingest.errors import InputError
from ingest.git import GitError, Repository

INCLUDE = re.compile(r"(-r|--requirement|-c|--constraint)[ =]*(.+)")
GIT_SOURCE = re.compile(r"git\+(?P<url>\w+://[^/\s]*/[^@#\s]+)(@(?P<ref>[^#\s]+))?")
LOCAL_SOURCE = re.compile(r"(?:(?:-e|--editable)[ =]+|\S+ *@ *)?(?:file://)?(?P<path>[./][^\[#;]*|\S+\.(whl|tar\.gz))")
SOURCE_SUFFIXES = frozenset([".py", ".pyx", ".pxd", ".toml", ".cfg", ".ini", ".c", ".h", ".cc", ".cpp", ".hpp", ".rs"])
NOT_SOURCES = frozenset({"build", "dist", "target", "node_modules", "__pycache__"})
MAX_INCLUDED_FILES = 100


class Requirement(NamedTuple):
    text: str
    file: Path
    line: int


@dataclass(frozen=True)
class Software:
    folder: Path  # Relative paths among the requirements start here.
    channels: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    pip: tuple[Requirement, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def installer(self) -> str:
        """ "conda", "pip" if this interpreter's version is all that is wanted of conda, or "" for this interpreter."""
        if not all(map(_pip_can_provide, self.conda)):
            return "conda"
        return "pip" if self.pip or self.conda else ""


@dataclass(frozen=True)
class Resolved:
    """Software with its included files read and its git branches pinned."""

    software: Software
    pip: tuple[str, ...]
    fingerprint: str
    has_own_files: bool  # Packages or constraints on this disk, whose paths are part of the fingerprint.


def read_software(conda: YamlFile, requirements_path: Path) -> Software:
    packages, pip = [], []
    listed: list[Any] = conda.get("dependencies", list[Any], [], "a list")
    if unknown := sorted(conda.data.keys() - {"name", "prefix", "channels", "dependencies", "variables"}):
        raise conda.fault(f"{unknown[0]} is no key of a conda environment; packages go under dependencies", unknown[0])
    for index, entry in enumerate(listed):
        place = ("dependencies", str(index))
        if isinstance(entry, str):
            packages.append(entry)
        elif isinstance(entry, dict) and entry.keys() == {"pip"} and isinstance(entry["pip"], list | None):
            pip += [Requirement(str(text), conda.path, conda.lines.get(place, 1)) for text in entry["pip"] or ()]
        else:
            raise conda.fault("a dependency is a package, or `pip:` with a list of packages", *place)
    if requirements_path.exists():
        pip += _requirements(requirements_path)
    channels: tuple[str, ...] = conda.get("channels", tuple[str, ...], (), "a list of names")
    variables: dict[str, Any] = conda.get("variables", dict[str, Any], {}, "a mapping")
    texts = {name: str(value) for name, value in variables.items()}
    return Software(conda.path.parent.resolve(), channels, tuple(packages), tuple(pip), texts)


def resolve(software: Software) -> Resolved:
    """A moving branch or an edited local package changes the fingerprint, so a stale build is never measured."""
    lines, contents = [], []
    for requirement in _included(software.pip, []):
        text = GIT_SOURCE.sub(_pinned, requirement.text)
        if constraint := INCLUDE.fullmatch(text):
            path = _existing(requirement, requirement.file.parent / constraint[2])
            text = f"-c {path.resolve().as_uri()}"
            contents.append(read_text(path))
        elif (local := LOCAL_SOURCE.match(text)) and "://" not in local["path"]:
            path = _existing(requirement, software.folder / local["path"].strip())
            contents += [str(path.resolve()), source_digest(path)]
        lines.append(text)
    host = [platform.system(), platform.machine(), "" if software.installer == "conda" else platform.python_version()]
    return Resolved(
        software, tuple(lines), digest([host, software.channels, software.conda, lines, contents]), bool(contents)
    )


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def source_digest(path: Path) -> str:
    """Of a file, or of the source files under a folder."""
    files = [path] if path.is_file() else []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [
            name
            for name in subfolders
            if name[0] != "." and name not in NOT_SOURCES and not Path(folder, name, "pyvenv.cfg").exists()
        ]
        files += [file for name in names if (file := Path(folder, name)).suffix in SOURCE_SUFFIXES and file.is_file()]
    return digest({str(file.relative_to(path)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files})


def _pip_can_provide(package: str) -> bool:
    if python := re.fullmatch(r"python *(?:(?:==?)? *([\d.]+?)\.?\*?)?", package):
        return not python[1] or fnmatch(f"{platform.python_version()}.", f"{python[1]}.*")
    return package == "pip"


def _requirements(path: Path) -> Iterator[Requirement]:
    continued = ""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        text = continued + re.sub(r"(^|\s)#.*", "", line).strip()
        continued = text[:-1] if text.endswith("\\") else ""
        if text and not continued:
            yield Requirement(text, path, number)


def _included(requirements: tuple[Requirement, ...], seen: list[Path]) -> Iterator[Requirement]:
    for requirement in requirements:
        include = INCLUDE.fullmatch(requirement.text)
        if not include or include[1] in ("-c", "--constraint"):
            yield requirement
        elif (path := _existing(requirement, requirement.file.parent / include[2]).resolve()) not in seen:
            seen.append(path)
            if len(seen) > MAX_INCLUDED_FILES:
                raise InputError(f"{requirement.file} includes more than the limit of {MAX_INCLUDED_FILES} files.")
            yield from _included(tuple(_requirements(path)), seen)


def _existing(requirement: Requirement, path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{requirement.file}, line {requirement.line}: {os.path.normpath(path)} is missing.")
    return path


def _pinned(source: re.Match[str]) -> str:
    ref = source["ref"] or "HEAD"
    if re.fullmatch(r"[0-9a-f]{7,64}", ref):
        return source[0]
    url, shown = os.path.expandvars(source["url"]), re.sub(r"//[^/]*@", "//", source["url"])
    try:
        listing = Repository(Path.cwd()).run("ls-remote", "--", url, ref, f"{ref}^{{}}", time_limit=120)
    except GitError as error:
        raise InputError(f"Cannot find {ref} in {shown}. {error}") from error
    commits = {name: commit for commit, name in map(str.split, listing.splitlines())}
    for name in (f"refs/heads/{ref}", f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", ref):
        if name in commits:
            return f"git+{source['url']}@{commits[name]}"
    raise InputError(f"Cannot find {ref} in {shown}.")
