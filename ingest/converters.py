from django.urls import register_converter
from django.urls.converters import IntConverter


class IdConverter(IntConverter):
    regex = "[0-9]{1,9}"  # More digits would overflow a key.


register_converter(IdConverter, "id")
