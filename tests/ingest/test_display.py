from ingest.display import short_revision, subject_of


def test_a_subject_ends_before_a_windows_line_ending():
    assert subject_of("Blur shadows\r\n\r\nThey were too hard.") == "Blur shadows"


def test_only_a_hash_is_shortened():
    build = "nightly-2027-01-02-linux-x86_64-pgo-0001"
    assert (len(build), short_revision(build), short_revision("ab" * 20)) == (40, build, "ababababab")
