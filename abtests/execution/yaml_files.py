"""YAML files whose faults are reported with their line."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from ingest.errors import InputError

T = TypeVar("T")
MAX_BYTES = 1_000_000
MAX_VALUES = 100_000  # With aliases expanded.
MAX_NESTING = 32


@dataclass(frozen=True)
class YamlFile:
    path: Path
    data: dict[str, Any]
    lines: dict[tuple[str, ...], int]

    def get(self, key: str, declared: Any, default: T, expected: str) -> T:
        """The value of a top-level key, checked against a type. A blank value is an absent one."""
        if self.data.get(key) is None:
            return default
        try:
            return msgspec.convert(self.data[key], declared, strict=False)
        except msgspec.ValidationError as error:
            raise self.fault(f"{key} must be {expected}, not {repr(self.data[key])[:60]}", key) from error

    def fault(self, cause: str, *keys: str) -> InputError:
        line = f", line {self.lines[keys]}" if keys in self.lines else ""
        return InputError(f"{self.path}{line}: {cause}.")


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes.")
        return path.read_text("utf-8-sig", errors="replace")
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_yaml(path: Path) -> YamlFile:
    """The file must hold a mapping, or nothing but comments."""
    text = read_text(path)
    try:
        root = yaml.compose(text, yaml.SafeLoader)
        lines = _lines(root, path) if root else {}
        data = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        start = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(f"{path}{line}: bad YAML: {error.problem}{start}.") from error
    except yaml.reader.ReaderError as error:
        line_number = text.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line_number}: bad YAML: {error.reason}. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: bad YAML: {error}.") from error
    if root and not isinstance(data, dict | None):
        raise InputError(f"{path}, line {root.start_mark.line + 1}: expected `key: value` lines.")
    # Dates become text, and keys too, so that every value can be sent on as JSON.
    return YamlFile(path, msgspec.to_builtins(data or {}, str_keys=True), lines)


def _lines(root: yaml.Node, path: Path) -> dict[tuple[str, ...], int]:
    lines: dict[tuple[str, ...], int] = {}
    pending: list[tuple[tuple[str, ...], yaml.Node]] = [((), root)]
    while pending:
        keys, node = pending.pop()
        if len(lines) > MAX_VALUES or len(keys) > MAX_NESTING:
            raise InputError(f"{path} is over the limit of {MAX_VALUES:,} values or {MAX_NESTING} levels.")
        children = []
        if isinstance(node, yaml.MappingNode):
            children = [(key.value, key, value) for key, value in node.value if isinstance(key, yaml.ScalarNode)]
        elif isinstance(node, yaml.SequenceNode):
            children = [(str(index), value, value) for index, value in enumerate(node.value)]
        for name, start, value in children:
            place, line = (*keys, name), start.start_mark.line + 1
            if place in lines:  # PyYAML would keep only the last.
                raise InputError(f"{path}, line {line}: {name} is already set on line {lines[place]}.")
            lines[place] = line
            pending.append((place, value))
    return lines
