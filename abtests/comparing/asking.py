"""What the compare page and its API can ask."""

from typing import Any

from rest_framework import serializers

from abtests.comparing.bases import find_base
from abtests.comparing.compare import compare
from abtests.comparing.model import VERDICTS, Report
from abtests.comparing.places import find_place
from ingest.api import fields
from ingest.models import Project


class RowFilter(serializers.Serializer):
    verdict = serializers.ChoiceField(list(VERDICTS), required=False, allow_blank=True)
    q = fields.optional_label(help_text="Words that are all in the name, metric, platform or options.")


class CompareQuery(RowFilter):
    new = fields.label(help_text="A revision, the start of a hash, or a branch for its latest measured commit.")
    base = fields.optional_label(help_text="Likewise. By default the merge base, or on a main line the commit before.")
    new_branch = fields.optional_label(help_text="Whose results to use, if several branches have the commit.")
    base_branch = fields.optional_label()
    nearest = serializers.BooleanField(
        default=False, help_text="Where the base has no like run, use the nearest ancestor that has."
    )


def compare_named(project: Project, query: dict[str, Any]) -> Report:
    """Answers a valid CompareQuery."""

    has_base = bool(query.get("base"))
    new = find_place(project, query["new"], "new", query.get("new_branch", ""))
    base = (
        find_place(project, query["base"], "base", query.get("base_branch", "")) if has_base else find_base(new).place
    )
    return compare(new, base, nearest=query["nearest"] or not has_base)
