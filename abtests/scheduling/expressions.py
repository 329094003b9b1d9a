"""Reads a strategy as people write it: `Any(skip-unless-changed(src, "my docs/*"), every-nth(3))`. It runs no code."""

import re
from typing import NamedTuple

from ingest.errors import InputError

LONGEST, DEEPEST = 2000, 10
TOKEN = re.compile(r""""[^"]*"|'[^']*'|[^\s(),"']+|\S""")


class Call(NamedTuple):
    name: str
    arguments: tuple["Call", ...] = ()


def parse(text: str) -> Call:
    if len(text) > LONGEST:
        raise InputError(f"A strategy has at most {LONGEST:,} characters.")
    tokens = ["", *reversed(TOKEN.findall(text))]

    def fault(expected: str) -> InputError:
        return InputError(
            f"In {text!r}, expected {expected} but found {repr(tokens[-1]) if tokens[-1] else 'the end'}."
        )

    def call(depth: int) -> Call:
        if depth > DEEPEST:
            raise InputError(f"Strategies nest at most {DEEPEST} deep.")
        if tokens[-1] in ("", "(", ")", ",", '"', "'"):
            raise fault("a name")
        name, arguments = tokens.pop(), []
        if tokens[-1] == "(":
            tokens.pop()
            while tokens[-1] != ")":
                arguments.append(call(depth + 1))
                if tokens[-1] == ",":
                    tokens.pop()
                elif tokens[-1] != ")":
                    raise fault("a comma or )")
            tokens.pop()
        return Call(name[1:-1] if name[0] in "\"'" else name, tuple(arguments))

    whole = call(0)
    if tokens[-1]:
        raise fault("the end")
    return whole
