import gzip
import io

from sheriff.client.files import packed

LARGE = b"benchmark,value\n" + b"".join(b"b%d,%d\n" % (n, n**3) for n in range(30_000))


def test_a_large_file_packs_to_the_same_bytes_whatever_its_name_and_the_time(tmp_path, monkeypatch):
    (tmp_path / "results.csv").write_bytes(LARGE)
    with (tmp_path / "results.csv").open("rb") as file:
        body = packed(file)
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert packed(io.BytesIO(LARGE)) == body
    assert gzip.decompress(body) == LARGE


def test_small_and_packed_files_go_as_they_are():
    for content in (LARGE[:1000], gzip.compress(LARGE)):
        assert packed(io.BytesIO(content)) == content
