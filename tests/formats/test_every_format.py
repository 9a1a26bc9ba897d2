"""What holds for the records of every tool."""

import pytest

from smithlib.formats.base import HANDED_OVER
from tests.formats.transcripts import (
    at,
    conversation,
    entries,
    only,
    said,
    take,
    take_line_by_line,
    tokens,
    turn,
    write,
)


def test_touched_finds_every_tools_edits(store, tool, path, sh):
    take(store, write(path, conversation(tool, 2)))
    assert sh(f"smith-ls --ids --source {tool} --touched src/file1.py").stdout == only(store).session + "\n"
    assert sh("smith-ls --ids --touched src/file2.py").stdout == ""


def test_an_unknown_record_keeps_its_prose_whole_and_shows_no_json(store, tool, path):
    long = "a long story\n" + "that goes on " * 500
    payload = {"id": "n-1", "note": "keep me", "parts": [{"body": long}], "blob": "QUJD" * 99, "password": "two words"}
    take(store, write(path, [*conversation(tool, 1), {"type": "novelty", "timestamp": at(9), "payload": payload}]))
    assert said(store)[-1] == ("event", f"keep me\n{long}")


def test_an_unknown_record_without_prose_makes_no_entry(store, tool, path):
    novel = {"type": "novelty", "timestamp": at(9), "payload": {"id": "n-1", "count": 3, "mode": "fast"}}
    take(store, write(path, [*conversation(tool, 1), novel]))
    assert only(store).entries == 4


@pytest.mark.parametrize(
    "importer", [take_line_by_line, lambda store, path, records: take(store, write(path, records))]
)
def test_the_title_is_the_first_prompt_whenever_the_import_ran(store, tool, path, importer):
    importer(store, path, conversation(tool, 2))
    assert only(store).title == "prompt 0"


def test_records_that_were_handed_over_count_where_they_came_from(store, tool, path):
    handed = [{**record, HANDED_OVER: "abcdefghjkmn:4"} for record in conversation(tool, 1)]
    take(store, write(path, [*handed, *turn(tool, 1)]))
    assert [bool(entry.meta.get("inherited")) for entry in entries(store)] == [True] * 4 + [False] * 4
    assert (tokens(store)["m"][:2], only(store).origin) == ([10, 5], "abcdefghjkmn:4")
