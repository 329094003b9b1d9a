"""Fields that several endpoints take."""

from datetime import datetime
from typing import Any
from unicodedata import normalize

import django_filters
from django import forms
from rest_framework import serializers

from ingest.formats import limits, times
from ingest.models.projects import web_address

MOST_PARENTS = 64


class Name(serializers.CharField):
    """Composed, as the names in files are."""

    def run_validation(self, data: Any = serializers.empty) -> Any:
        name = super().run_validation(data)
        return name and normalize("NFC", name)


def label(**options: Any) -> serializers.CharField:
    return Name(max_length=limits.MAX_LABEL_LENGTH, **options)


def optional_label(**options: Any) -> serializers.CharField:
    return label(required=False, allow_blank=True, **options)


def benchmark_name(**options: Any) -> serializers.CharField:
    return Name(max_length=limits.MAX_NAME_LENGTH, trim_whitespace=False, **options)


def row_id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=2**31 - 1, **options)


def row_ids() -> serializers.ListField:
    return serializers.ListField(child=row_id(), min_length=1, max_length=100_000)


def pull_request() -> serializers.IntegerField:
    return serializers.IntegerField(required=False, allow_null=True, min_value=0, max_value=999_999_999)


def address(max_length: int = limits.MAX_URL_LENGTH) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=max_length, validators=[web_address])


class Parents(serializers.CharField):
    """Commas between, first parent first. Spaces do too, as `git log --format=%P` prints them."""

    def __init__(self) -> None:
        super().__init__(required=False, allow_blank=True, allow_null=True)

    def to_internal_value(self, data: Any) -> str:
        names = super().to_internal_value(data).replace(",", " ").split()
        if len(names) > MOST_PARENTS or any(len(name) > limits.MAX_LABEL_LENGTH for name in names):
            raise serializers.ValidationError(f"At most {MOST_PARENTS} names of {limits.MAX_LABEL_LENGTH} characters.")
        return ",".join(names)


class Time(serializers.DateTimeField):
    """ISO 8601, or seconds since 1970. Without a zone it is UTC."""

    def __init__(self) -> None:
        super().__init__(required=False, allow_null=True)

    def to_internal_value(self, value: Any) -> datetime:
        text = str(value).strip()
        if text.replace(".", "", 1).isdecimal():
            time = times.from_epoch(float(text))
        else:  # In a query string, the plus before a zone arrives as a space.
            time = times.from_iso(text) or times.from_iso("+".join(text.rsplit(" ", 1)))
        if time is None:
            raise serializers.ValidationError(f"{text[:40]!r} is neither an ISO 8601 time nor seconds since 1970.")
        return time


class _NameInput(forms.CharField):
    def to_python(self, value: Any) -> str:
        return normalize("NFC", super().to_python(value) or "")


class NameFilter(django_filters.CharFilter):
    """Composed, as the stored names are."""

    field_class = _NameInput


class IdFilter(django_filters.NumberFilter):
    field_class = forms.IntegerField

    def __init__(self, field_name: str, **options: Any) -> None:
        super().__init__(field_name, min_value=1, max_value=2**31 - 1, **options)
