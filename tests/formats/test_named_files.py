"""What holds for a file of opencode, Copilot CLI, Cursor, Qwen Code or Factory Droid, wherever it lies."""

import shutil

import pytest

from smithlib.formats.registry import tool_named
from smithlib.importers.archive import import_paths
from smithlib.importers.outcome import MAPPED_AGAIN
from tests.formats import test_copilot, test_cursor, test_droid, test_opencode, test_qwen
from tests.formats.transcripts import SECRET, at, chain, entries, lines, only, said, source, take, typed, write

OPENCODE_HEADER = {"info": test_opencode.INFO, "messages": []}


def transcript(tool, prompt="go"):
    return {
        "copilot": [test_copilot.start(), test_copilot.prompt(prompt), *test_copilot.call("t"), test_copilot.answer()],
        "cursor": [test_cursor.asks(prompt, test_cursor.CLOCK), *test_cursor.TURN[1:]],
        "droid": [test_droid.HEADER, test_droid.message("0", "user", prompt), *test_droid.TURN[1:]],
        "opencode": [OPENCODE_HEADER, {"id": "msg_1", "type": "user", "text": prompt}],
        "qwen": chain(test_qwen.record("u", "user", prompt), *test_qwen.call("t", {"output": "ok"})),
    }[tool]


@pytest.fixture(params=["copilot", "cursor", "droid", "opencode", "qwen"])
def tool(request):
    return request.param


def test_a_file_is_known_by_its_content_and_stored_masked(store, tool, tmp_path):
    records = transcript(tool, f"use {SECRET}")
    path = write(tmp_path / "any name.txt", b"\xef\xbb\xbf" + lines(records).replace(b"\n", b"\r\n\r\n"))
    take(store, path)
    assert only(store).source == tool and typed(store)[0].startswith("use [masked:")
    assert SECRET.encode() not in source(store) and store.verify() == []


def test_an_unknown_record_keeps_its_prose(store, tool, path):
    novel = {"type": "novelty", "id": "n", "timestamp": at(9), "data": {"note": "keep me", "mode": "fast"}}
    take(store, write(path, [*transcript(tool), novel]))
    assert said(store)[-1] == ("event", "keep me")


def test_a_later_mapping_needs_only_the_stored_source(store, tool, path, monkeypatch):
    test_droid.settle(write(path, transcript(tool)), 1)
    take(store, path)
    before = entries(store), only(store).usage, only(store).title
    shutil.rmtree(path.parent)
    monkeypatch.setattr(tool_named(tool), "version", tool_named(tool).version + 1)
    assert [outcome.result for outcome in import_paths(store, None, workers=1)] == [MAPPED_AGAIN]
    after = entries(store), only(store).usage, only(store).title
    assert [(it.kind, it.blocks, it.time_ms) for it in after[0]] == [
        (it.kind, it.blocks, it.time_ms) for it in before[0]
    ]
    assert after[1:] == before[1:]
