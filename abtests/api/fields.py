from rest_framework import serializers


class MembersText(serializers.CharField):
    """Empty for the public, as on the pages: a fault can quote a command's output or an internal address."""

    def to_representation(self, value: str) -> str:
        return value if self.context["request"].is_member else ""
