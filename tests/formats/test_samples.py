"""Real transcripts of all four tools, against the counts and phrases that come with them."""

import csv
import re

import pytest

from smithlib import ToolCall, ToolResult
from smithlib.formats.records import parse
from tests.formats.transcripts import source, take


@pytest.fixture
def imported(store, samples, tool):
    """Each row of expected.tsv that has a conversation, with its session."""
    with (samples / "expected.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row["tool"] == tool]
    sessions = {outcome.path: outcome.session for outcome in take(store, samples / "home" / f".{tool}")}
    for row in rows:
        row["session"] = sessions.get(str(samples / row["file"]))
        assert row["session"] or b'"uuid"' not in (samples / row["file"]).read_bytes()
    return [row for row in rows if row["session"]]


def test_every_sample_imports_verifies_and_restores(store, samples, imported):
    assert len({row["session"] for row in imported}) == len(imported) > 0
    for row in imported:
        with store.open(row["session"]) as reader:
            entries = list(reader.entries())
            blocks = [block for entry in entries for block in entry.blocks]
            assert reader.summary.source_id == row["session_id"]
            for sort, column in ((ToolCall, "tool_calls"), (ToolResult, "tool_results")):
                assert len([block for block in blocks if isinstance(block, sort)]) == int(row[column]), row["file"]
            typed = [entry.text for entry in entries if entry.kind == "user"]
            assert row["phrase"] in "\n".join(typed), row["file"]
            assert not any(re.match(r"<[a-z_-]+>|Caveat:|# AGENTS", text) for text in typed), row["file"]
            on_branch = [block for entry in reader.branch() for block in entry.blocks]
        answered = {block.id for block in blocks if isinstance(block, ToolResult)}
        asked = {block.id for block in on_branch if isinstance(block, ToolCall)}
        assert {block.id for block in on_branch if isinstance(block, ToolResult)} == asked & answered, row["file"]

        original, at = (samples / row["file"]).read_bytes(), 0
        first, *rest = re.split(rb"\[masked:[\w-]+\]", source(store, row["session"]))
        assert original.startswith(first) if rest else original == first
        for piece in (first, *rest):
            at = original.index(piece, at) + len(piece)
        assert at == len(original)
    assert store.verify(deep=True) == []


@pytest.mark.parametrize("tool", ["claude"])
def test_a_reply_split_over_records_counts_once(store, samples, imported):
    for row in imported:
        records = [record for _, record in parse((samples / row["file"]).read_bytes(), 1)]
        replies = {it["message"]["id"]: it["message"]["usage"] for it in records if it["type"] == "assistant"}
        for ours, theirs in (("output", "output_tokens"), ("cache_read", "cache_read_input_tokens")):
            counted = sum(counts[ours] for counts in store.info(row["session"]).usage.values())
            assert counted == sum(usage.get(theirs, 0) for usage in replies.values()), row["file"]


def test_samples_resume_under_a_mock(store, imported, sh, tmp_path):
    (tmp_path / "mock").write_text('{"text": "carrying on"}\n' * 50)
    for row in sorted(imported, key=lambda row: int(row["tool_results"]) - int(row["tool_calls"]))[:2]:
        assert "carrying on" in sh(f"smith-run --resume {row['session']} --cwd . --mock mock --no-stdin 'go on'").stdout
