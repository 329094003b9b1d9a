"""Keeps credentials out of the log, whichever library writes the line."""

import logging
import os
import re

SECRET_VARIABLE = re.compile(r"SECRET|TOKEN|PASSWORD")
# In each, the first group stays and the rest goes.
SECRETS = [
    re.compile(pattern)
    for pattern in (
        r"(sheriff_)[\w-]{43}",
        r"(/accounts/(?:setup|demo|join|recover)/)[^\s'\"]+",
        r"(://)[^\s/]+(?=@)",
        r"(?i)(\bBearer )[^\s'\"]+",
        r"(?i)([?&](?:code|state|next|\w*(?:key|token|secret|pass|password))=)[^\s&'\"]+",
    )
]


class WithoutSecrets(logging.Formatter):
    """Works on the finished text, so tracebacks are covered too."""

    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")
        self.known = [value for name, value in os.environ.items() if SECRET_VARIABLE.search(name) and len(value) >= 8]

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for value in self.known:
            text = text.replace(value, "(hidden)")
        for secret in SECRETS:
            text = secret.sub(r"\1(hidden)", text)
        return text
