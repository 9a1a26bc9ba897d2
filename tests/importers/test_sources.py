"""The stored source is all of a session's files, in every version, under their paths."""

import json
from pathlib import Path

import pytest
import zstandard

from smithlib import Store
from smithlib.masking import reveal_bytes
from smithlib.storage import SourceRole
from tests.formats.transcripts import (
    GEMINI_HEADER,
    SECRET,
    SESSION,
    at,
    call,
    chain,
    claude,
    codex,
    codex_says,
    conversation,
    extend,
    gemini,
    lines,
    only,
    reply,
    result,
    said,
    source,
    take,
    turn,
    write,
)

FORK = SESSION.replace("1", "7")
PROJECT = "projects/-work-app"


def files(store, session=None):
    with store.open(session or only(store).session) as reader:
        return {file.path: b"".join(file.read(reveal_bytes)) for file in reader.stored_source().files()}


def prompts(store, session=None, view="branch"):
    return [text for kind, text in said(store, session, view) if kind == "user"]


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def large_output(home):
    """A transcript, and the side file that it names, which is not written yet."""
    preview = f"<persisted-output>\nOutput too large. Full output saved to: /gone/{SESSION}/tool-results/t.txt\n\nrow"
    records = chain(claude("u", None, "go"), reply("a", None, call("t")), claude("r", None, result("t", preview)))
    path = write(home / ".claude" / PROJECT / f"{SESSION}.jsonl", records)
    return path, path.with_suffix("") / "tool-results" / "t.txt"


def test_side_files_come_back_exactly_under_their_paths(store, large_output):
    path, side_file = large_output
    write(side_file, f"row\nlast row {SECRET}".encode())
    write(side_file.with_name("unnamed.pdf"), bytes(range(256)))
    take(store, path)
    assert files(store) == {
        f"{PROJECT}/{SESSION}.jsonl": path.read_bytes(),
        f"{PROJECT}/{SESSION}/tool-results/t.txt": side_file.read_bytes(),
        f"{PROJECT}/{SESSION}/tool-results/unnamed.pdf": bytes(range(256)),
    }
    assert source(store) == path.read_bytes() and SECRET.encode() not in Path(only(store).path).read_bytes()
    assert only(store).source_path == str(path) and only(store).host


def test_a_side_file_that_comes_late_corrects_its_entry(store, large_output):
    path, side_file = large_output
    take(store, path)
    write(side_file, b"row\nlast row")
    take(store, path)
    assert only(store).entries == 3 and "last row" in said(store)[-1][1] and len(files(store)) == 2
    assert take(store, path) == []


@pytest.mark.parametrize("scrubbed", [False, True])
def test_what_a_tool_writes_after_a_purge_goes_on_from_what_it_wrote_before(store, tool, home, scrubbed):
    path = write(home / f"{SESSION}.jsonl", conversation(tool, 2))
    take(store, path)
    path.unlink()
    take(store, write(path, turn(tool, 2)))
    extend(path, turn(tool, 3))
    if scrubbed:
        store.scrub(only(store).session, ["open-sesame"])
    take(store, path)
    assert prompts(store) == [f"prompt {n}" for n in range(4)]
    assert source(store) == lines(conversation(tool, 4)) == files(store)[path.name]


def test_copies_that_diverge_are_both_followed_and_both_kept(store, tool, tmp_path):
    copies = {side: write(tmp_path / side / f"{SESSION}.jsonl", conversation(tool, 1)) for side in ("here", "there")}
    for n in (1, 2):
        for side, path in copies.items():
            extend(path, turn(tool, n, f"{side} {n}"))
            take(store, path)
    assert sorted(prompts(store, view="entries")) == ["here 1", "here 2", "prompt 0", "there 1", "there 2"]
    with store.open(only(store).session) as reader:
        [file] = reader.stored_source().files()
        assert [b"".join(it.read()) for it in file.versions] == [path.read_bytes() for path in copies.values()]
    assert all(line in source(store) for path in copies.values() for line in path.read_bytes().splitlines())


@pytest.mark.parametrize("steps", [1, 3])
def test_two_like_records_without_ids_stay_two(store, path, steps):
    records = [codex_says(1, "user", "yes"), codex_says(2, "assistant", "sure?"), codex_says(1, "user", "yes")]
    for count in range(4 - steps, 4):
        take(store, write(path, conversation("codex", 0) + records[:count]))
    take(store, write(path, b"\n" + path.read_bytes()))
    assert prompts(store, view="entries") == ["yes", "yes"]


@pytest.mark.parametrize("indent", [2, None])
def test_a_file_that_is_rewritten_whole_costs_linear_space(tmp_path, indent):
    messages = [gemini(f"m{n}", "user", " ".join(str(n * 7919 * k) for k in range(200))) for n in range(40)]
    path, often, once = tmp_path / "session-a.json", Store(tmp_path / "often"), Store(tmp_path / "once")
    for count in range(1, 41):
        document = {**GEMINI_HEADER, "lastUpdated": at(count), "messages": messages[:count]}
        take(often, write(path, json.dumps(document, indent=indent).encode()))
    take(once, path)
    assert source(often) == path.read_bytes() and often.verify(deep=True) == []
    often.scrub(only(often).session, ["open-sesame"])
    assert source(often) == path.read_bytes() and only(often).bytes < 2 * only(once).bytes


def test_a_session_imported_after_every_turn_takes_at_most_twice_the_space(tmp_path, path):
    often, once = Store(tmp_path / "often"), Store(tmp_path / "once")
    write(path, b"")
    for n in range(60):
        extend(path, turn("claude", n, " ".join(str(n * 7919 * k) for k in range(300))))
        take(often, path)
    take(once, path)
    assert only(often).bytes < 2 * only(once).bytes and often.verify(deep=True) == []


def rollout(home, name, second, id, *words, base=None, **meta):
    """A paginated Codex file. `base` is the name and the ordinal at which it goes on from another."""
    history = {"history_base": {"thread_id": base[0], "end_ordinal_exclusive": base[1]}} if base else {}
    records = [codex(second, "session_meta", id=id, history_mode="paginated", **history, **meta)]
    records += [codex_says(second + n, "user", word) for n, word in enumerate(words, 1)]
    numbered = [{**record, "ordinal": n} for n, record in enumerate(records, base[1] if base else 0)]
    return write(home / f".codex/sessions/2026/01/01/rollout-{second:02}-{name}.jsonl", numbered)


@pytest.mark.parametrize("order", [1, -1])
def test_a_revert_keeps_both_files_and_selects_the_later(store, home, order):
    first = rollout(home, SESSION, 0, SESSION, "plant", "a mistake")
    second = rollout(home, f"{SESSION}_{FORK}", 10, SESSION, "harvest", base=(SESSION, 2))
    for path in [first, second][::order]:
        take(store, path)
    assert prompts(store) == ["plant", "harvest"] and len(prompts(store, view="entries")) == 3
    assert list(files(store).values()) == [first.read_bytes(), second.read_bytes()]
    assert only(store).created == 1767225600000


@pytest.mark.parametrize("parent", ["there", "compressed", "purged"])
def test_a_fork_holds_the_turns_that_it_only_points_at(store, home, parent):
    first = rollout(home, SESSION, 0, SESSION, f"plant {SECRET}", "later")
    opening = b"".join(first.read_bytes().splitlines(keepends=True)[:2])
    take(store, first)
    if parent == "compressed":
        write(home / ".codex/archived_sessions" / f"{first.name}.zst", zstandard.compress(first.read_bytes()))
    if parent != "there":
        first.unlink()
    take(store, fork := rollout(home, FORK, 10, FORK, "peas", base=(SESSION, 2), forked_from_id=SESSION))
    assert prompts(store, FORK) == ["plant [masked:github-token]", "peas"]
    assert list(files(store, FORK).values()) == [fork.read_bytes(), opening]
    with store.open(FORK) as reader:
        assert [file.role for file in reader.stored_source().files()] == [SourceRole.TRANSCRIPT, SourceRole.BASE]


def test_a_name_in_the_tools_index_is_the_title_whenever_it_comes(store, home, sh):
    rollout(home, SESSION, 0, SESSION, "plant")
    index = write(home / ".codex/session_index.jsonl", b"")
    for name in "Pears", "Winter jobs":
        extend(index, [{"id": SESSION, "thread_name": name}, {"id": FORK, "thread_name": "another"}])
        sh("smith-import")
        assert only(store).title == name
    size = only(store).bytes
    extend(index, [{"id": FORK, "thread_name": "yet another"}])
    sh("smith-import")
    assert only(store).bytes == size


def test_every_folder_and_the_last_branch_are_labels(store, path):
    moved = claude("v", "u", "on", cwd="/work/tree", gitBranch="topic")
    take(store, write(path, [claude("u", None, "go", gitBranch="main"), moved, claude("w", "v", "back")]))
    with store.open(only(store).session) as reader:
        assert (reader.summary.working_folders, reader.summary.branch) == (["/work/app", "/work/tree"], "topic")


def test_a_transcript_that_another_machine_has_is_imported_only_once_it_has_grown(store, tool, path, tmp_path):
    laptop = Store(f"{store.path}/laptop")
    take(laptop, write(tmp_path / "laptop" / path.name, conversation(tool, 2)))
    theirs = Path(only(laptop).path).read_bytes()
    for count in 1, 2:
        take(store, write(path, conversation(tool, count)))
        assert store.catalog.own_paths() == []
    assert take(store, path) == []
    extend(path, turn(tool, 2))
    take(store, path)
    assert only(store).path == store.catalog.own_paths()[0] and len(prompts(store)) == 3
    assert Path(only(laptop).path).read_bytes() == theirs


def test_a_session_that_was_handed_over_is_linked_to_its_origin(store, path):
    take(store, write(path, [claude("u", None, "go", smithOrigin="abcd:3")]))
    assert only(store).origin == "abcd:3"
