"""Output for long lists, so that a serializer stays the one definition of a body, for the schema and the answer.

A QuickBody hands each field's value to the JSON renderer as it is, which is ten times as quick as converting it. So a
source must already have its field's type, and must not lead through a null.
"""

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter
from typing import Any

from rest_framework import serializers


class QuickBody(serializers.Serializer):
    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {name: read(instance) for name, read in self._readers}

    @cached_property
    def _readers(self) -> list[tuple[str, Callable[[Any], Any]]]:
        return [(name, _reader(field)) for name, field in self.fields.items()]


def _reader(field: serializers.Field) -> Callable[[Any], Any]:
    if isinstance(field, serializers.SerializerMethodField):
        return field.to_representation
    if isinstance(field, serializers.PrimaryKeyRelatedField):
        return attrgetter(f"{field.source}_id")
    read = attrgetter(str(field.source))
    if isinstance(field, serializers.BaseSerializer):
        return lambda instance: None if (part := read(instance)) is None else field.to_representation(part)
    return read
