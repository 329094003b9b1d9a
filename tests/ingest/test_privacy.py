import json

from hypothesis import given
from hypothesis import strategies as st

from ingest.privacy import without_addresses


@given(st.text('\\\n"<é u0a', max_size=6), st.booleans())
def test_hiding_an_address_leaves_json_whole(before, ascii_only):
    content = json.dumps(f"{before}first.last+tag@mail.example.org>", ensure_ascii=ascii_only).encode()
    shown = json.loads(without_addresses(content))
    assert shown.endswith("hidden>")
    assert before.startswith(shown.removesuffix("hidden>"))


def test_names_with_an_at_sign_are_no_addresses():
    assert without_addresses(content := b"react@18.2.0 @owner decode@4k \xff") == content
