"""Credentials that the server must be able to use again, such as a tracker's key."""

import base64
from dataclasses import dataclass
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.db import models
from django.utils.crypto import salted_hmac

from ingest.errors import InputError


@dataclass(frozen=True, repr=False)
class Secret:
    """Stays encrypted until `reveal`, so no page, log line or traceback shows it by accident."""

    sealed: str = ""

    @classmethod
    def of(cls, text: str) -> "Secret":
        return cls(_cipher().encrypt(text.encode()).decode() if text else "")

    def reveal(self) -> str:
        try:
            return _cipher().decrypt(self.sealed).decode() if self.sealed else ""
        except InvalidToken:
            raise InputError("It was stored under another secret key. An administrator must enter it again.") from None

    def opens(self) -> bool:
        try:
            self.reveal()
        except InputError:
            return False
        return True

    def __bool__(self) -> bool:
        return bool(self.sealed)

    def __repr__(self) -> str:
        return "(hidden)"


def credentials_key() -> bytes:
    """Derived from SECRET_KEY, which it does not give away."""
    return base64.urlsafe_b64encode(salted_hmac("stored credentials", "", algorithm="sha256").digest())


def _cipher() -> Fernet:
    return Fernet(credentials_key())


def resealed(sealed: str, old_key: bytes) -> str:
    """A credential from another installation, under this one's key. One that was unreadable there stays so."""
    try:
        return MultiFernet([_cipher(), Fernet(old_key)]).rotate(sealed).decode()
    except InvalidToken:
        return sealed


class SecretField(models.Field[Secret, Secret]):
    """Holds a Secret: write `row.key = Secret.of(text)`, and read `row.key.reveal()`. Dumps stay encrypted."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_default(self) -> Secret:
        return Secret()

    def from_db_value(self, value: str | None, *_: Any) -> Secret:
        return Secret(value or "")

    def to_python(self, value: Any) -> Secret:
        return value if isinstance(value, Secret) else Secret(value)

    def get_prep_value(self, value: Any) -> str:
        if not isinstance(value, Secret):
            raise TypeError(f"{self.name} takes Secret.of(text)")
        return value.sealed

    def value_to_string(self, obj: models.Model) -> str:
        return self.value_from_object(obj).sealed
