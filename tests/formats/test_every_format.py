"""What holds for the records of every tool."""

from tests.formats.transcripts import (
    at,
    conversation,
    only,
    said,
    take,
    write,
)


def test_touched_finds_every_tools_edits(store, tool, path, sh):
    take(store, write(path, conversation(tool, 2)))
    assert sh(f"smith-ls --ids --source {tool} --touched src/file1.py").stdout == only(store).session + "\n"
    assert sh("smith-ls --ids --touched src/file2.py").stdout == ""


def test_records_of_unknown_types_are_kept(store, tool, path):
    novel = {"type": "novelty", "timestamp": at(9), "payload": {"note": "keep me"}}
    take(store, write(path, [*conversation(tool, 1), novel]))
    kind, text = said(store)[-1]
    assert kind == "event" and "keep me" in text
