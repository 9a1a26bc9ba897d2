"""Whatever happens to a source or to an import, history is neither lost nor doubled."""

import base64
import itertools
import json
import os
import subprocess
import sys

import pytest
import zstandard

from smithlib import SmithError, Store
from smithlib.importers import record_index
from smithlib.importers import source as reading
from smithlib.storage import lock
from tests.formats.transcripts import (
    SECRET,
    claude,
    codex,
    codex_says,
    contents,
    conversation,
    extend,
    gemini,
    lines,
    only,
    said,
    source,
    take,
    turn,
    write,
)
from tests.storage.simdisk import PowerCut, SimulatedDisk


def texts(store, view="entries"):
    return [text for kind, text in said(store, view=view) if text.startswith(("prompt", "answer", "mine"))]


def turns(*numbers):
    return [f"{word} {n}" for n in numbers for word in ("prompt", "answer")]


def is_only_sealed(store, secret):
    return all(finding.problem.endswith("sealed") for finding in store.verify(secrets=[secret]))


def used(store):
    return only(store).usage["m"]["input"], only(store).usage["m"]["output"]


def test_a_file_taken_as_it_grows_ends_like_one_taken_whole(store, tool, path):
    data = lines(conversation(tool, 2))
    write(path, b"")
    for start in range(0, len(data), 97):
        extend(path, data[start : start + 97])
        take(store, path)
    assert texts(store) == texts(store, "branch") == turns(0, 1)
    assert len([kind for kind, _ in said(store) if kind != "event"]) == 8
    assert (used(store), source(store)) == ((20, 10), data)
    assert store.verify(deep=True) == []


def test_a_whole_last_line_needs_no_newline(store, tool, path):
    take(store, write(path, lines(conversation(tool, 1)).rstrip()))
    assert texts(store) == turns(0)
    extend(path, b"\n" + lines(turn(tool, 1)))
    take(store, path)
    assert (texts(store), source(store)) == (turns(0, 1), path.read_bytes())


def test_an_unchanged_source_is_not_opened_and_loads_no_writer(store, tool, path):
    take(store, write(path, conversation(tool, 1)))
    probe = (
        "import sys; from smithlib import Store; from smithlib.importers.archive import import_paths\n"
        "sys.addaudithook(lambda event, args: event == 'open' and print(args[0]))\n"
        "import_paths(Store(), sys.argv[1:]); print(*sys.modules)"
    )
    seen = subprocess.check_output([sys.executable, "-c", probe, path.parent], text=True)
    assert path.name not in seen
    assert not {"orjson", "smithlib.masking", "smithlib.storage.writer"} & set(seen.split())


def test_a_moved_or_compressed_source_adds_nothing(store, tool, path, tmp_path):
    take(store, write(path, conversation(tool, 2)))
    before = contents(store)
    moved = path.rename(tmp_path / "renamed.jsonl")
    packed = write(path.with_suffix(".jsonl.zst"), zstandard.compress(moved.read_bytes()))
    assert [outcome.result for outcome in take(store, moved, packed)] == ["unchanged"] * 2
    assert take(store, moved, packed) == []
    assert contents(store) == before


def test_a_source_that_shrinks_removes_nothing_and_can_grow_again(store, tool, path):
    take(store, write(path, conversation(tool, 3)))
    before = contents(store)
    take(store, write(path, conversation(tool, 1)))
    assert contents(store) == before
    extend(path, turn(tool, 4))
    take(store, path)
    assert (texts(store), used(store)) == (turns(0, 1, 2, 4), (40, 20))
    assert source(store) == lines(conversation(tool, 3) + turn(tool, 4))
    assert texts(store, "branch")[-2:] == turns(4)


def test_a_rewritten_source_adds_only_what_is_new(store, tool, path):
    take(store, write(path, conversation(tool, 2)))
    respelt = "".join(json.dumps(record, sort_keys=True) + "\r\n" for record in conversation(tool, 3))
    take(store, write(path, respelt.encode()))
    assert texts(store) == texts(store, "branch") == turns(0, 1, 2)
    assert (used(store), source(store)) == ((30, 15), path.read_bytes())


@pytest.mark.parametrize("tool", ["codex", "pi"])
def test_records_with_no_id_and_one_time_are_known_after_others_were_cut(store, tool, path):
    def at_once(*numbers):
        records = conversation(tool, 0) + [record for n in numbers for record in turn(tool, n)]
        return [{**record, "timestamp": "2026-01-01T00:00:00Z"} for record in records]

    take(store, write(path, at_once(0, 1, 2)))
    take(store, write(path, at_once(1, 2, 3)))
    assert texts(store) == texts(store, "branch") == turns(0, 1, 2, 3)


def test_an_edit_that_keeps_size_and_time_is_kept_beside_the_original(store, tool, path):
    original = lines(conversation(tool, 2))
    take(store, write(path, original))
    status = path.stat()
    for data in [original.replace(b"prompt 0", b"prompt 9"), original] * 2:
        os.utime(write(path, data), ns=(status.st_atime_ns, status.st_mtime_ns))
        take(store, path)
    assert (texts(store), texts(store, "branch"), used(store)) == ([*turns(0, 1), "prompt 9"], turns(0, 1), (20, 10))


def test_a_restored_source_with_its_secrets_masked_is_the_same_history(store, tool, path):
    take(store, write(path, conversation(tool, 1) + turn(tool, 1, f"prompt {SECRET}")))
    assert source(store) == path.read_bytes().replace(SECRET.encode(), b"[masked:github-token]")
    take(store, write(path, source(store) + lines(turn(tool, 2))))
    assert texts(store) == [*turns(0), "prompt [masked:github-token]", "answer 1", *turns(2)]
    assert is_only_sealed(store, SECRET)


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_scrubbed_string_does_not_come_back(store, tool, path, rewritten):
    take(store, write(path, conversation(tool, 1) + turn(tool, 1, "prompt open-sesame")))
    store.scrub(only(store).session, ["open-sesame"])
    write(path, b"\n" * rewritten + path.read_bytes() + lines(turn(tool, 2, "prompt open-sesame again")))
    take(store, path)
    assert len(texts(store)) == 6
    assert store.verify(secrets=["open-sesame"]) == []


def test_work_done_in_smith_and_in_the_tool_become_branches(store, tool, path):
    take(store, write(path, conversation(tool, 1)))
    with store.resume(only(store).session) as session:
        session.append("user", "mine")
    for n in (1, 2):
        extend(path, turn(tool, n))
        take(store, path)
    assert texts(store, "branch") == [*turns(0), "mine"]
    with store.open(only(store).session) as reader:
        theirs = [entry.text for entry in reader.branch(reader.count) if entry.kind == "user"]
    assert theirs == ["prompt 0", "prompt 1", "prompt 2"]


def test_a_busy_session_is_left_for_the_next_run(store, path, sh):
    take(store, write(path, conversation("claude", 1)))
    extend(path, turn("claude", 1))
    with store.resume(only(store).session):
        assert "another writer" in sh(f"smith-import {path}").stderr
        assert sh(f"smith-import -q {path}").stderr == ""
    assert sh(f"smith-import {path}").stdout == only(store).session + "\n"
    assert texts(store) == turns(0, 1)


@pytest.mark.parametrize("failure", ["fail_at", "cut_at"])
@pytest.mark.parametrize("change", ["new", "grown", "rewritten"])
def test_an_import_stopped_at_any_call_ends_in_the_same_store(tool, path, monkeypatch, failure, change):
    monkeypatch.setattr(reading, "CHUNK_BYTES", 900)
    start = SimulatedDisk()
    if change != "new":
        take(Store("/store", disk=start), write(path, conversation(tool, 1)))
    write(path, b"\n" * (change == "rewritten") + lines(conversation(tool, 3)))

    def attempt(call):
        disk = start.reboot("keep")
        setattr(disk, failure, call)
        try:
            take(Store("/store", disk=disk), path, problems=[])
        except (PowerCut, SmithError):
            pass
        calls, store = disk.calls, Store("/store", disk=disk.reboot("drop" if failure == "cut_at" else "keep"))
        lock._held.clear()
        take(store, path)
        return calls, contents(store)

    calls, expected = attempt(None)
    assert calls > 5
    for call in range(1, calls + 1):
        assert attempt(call)[1] == expected, call


def test_imports_at_once_or_killed_end_in_the_same_store(store, tmp_path, sh):
    def fill(count):
        for n, tool in zip(range(12), itertools.cycle(["claude", "codex", "pi", "gemini"])):
            data = lines(conversation(tool, count)).replace(b"edited", b"edited " * 1500)
            write(tmp_path / "sources" / f"{n}.jsonl", data.replace(b"11111111", b"%08d" % n))

    calm = Store(tmp_path / "calm")
    for count in (20, 40):
        fill(count)
        take(calm, tmp_path / "sources")
        with subprocess.Popen(["smith-import", tmp_path / "sources"], stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            process.kill()
            process.stdout.read()  # ends when its workers have ended too
        sh("smith-import -q sources & smith-import -q sources && wait $!")
        assert contents(store) == contents(calm)
    assert store.verify() == []


def settle(path):
    os.utime(path, (1e9, 1e9))
    return path


def test_a_line_that_came_in_halves_is_imported_once_and_masked(store, tool, path, sh):
    data = lines(conversation(tool, 1) + turn(tool, 1, f"prompt {SECRET}"))
    write(path, data)
    sh(f"head -c {data.index(SECRET.encode()) + 6} {path} | smith-import -", status=2)
    sh(f"cat {path} | smith-import -")
    assert texts(store) == [*turns(0), "prompt [masked:github-token]", "answer 1"]
    assert source(store) == data.replace(SECRET.encode(), b"[masked:github-token]")


def test_a_torn_last_line_is_kept_and_reported_once_its_file_is_still(store, tool, path, monkeypatch):
    take(store, write(path, lines(conversation(tool, 1)) + b'{"torn":'))
    monkeypatch.setattr(reading, "_SETTLED_SECONDS", 0)
    problems = []
    for _ in range(2):
        take(store, path, problems=problems)
    assert len(problems) == 1 and source(store) == path.read_bytes()
    extend(path, turn(tool, 1))
    take(store, path, problems=problems)
    assert texts(store) == turns(0, 1) and source(store) == path.read_bytes()


def test_compressed_data_that_is_cut_short_is_reported(store, path):
    halves = [zstandard.compress(lines(part)) for part in (conversation("codex", 1), turn("codex", 1))]
    problems = []
    take(store, write(path, b"".join(halves)[:-9]))  # may still be being written
    take(store, settle(path), problems=problems)
    assert problems == [f"{path}: the compressed data is cut short"] and texts(store) == turns(0)
    take(store, settle(write(path, b"".join(halves))))
    assert texts(store) == turns(0, 1)


def test_a_changed_record_is_added_though_it_holds_a_secret_of_the_environment(store, tool, path, monkeypatch):
    monkeypatch.setenv("MY_API_TOKEN", "Zq81mfKd02xLp7")
    for ending in "", " and more":
        take(store, write(path, conversation(tool, 0) + turn(tool, 0, f"prompt Zq81mfKd02xLp7{ending}")))
    assert texts(store)[-1] == "prompt [masked:env-secret] and more"


def test_a_changed_record_is_added_though_it_holds_a_secret(store, tool, path):
    for ending in "", " and more":
        take(store, write(path, conversation(tool, 0) + turn(tool, 0, f"prompt {SECRET}{ending}")))
    assert texts(store) == ["prompt [masked:github-token]", "answer 0", "prompt [masked:github-token] and more"]


def test_a_call_id_may_be_used_again(store, path):
    calls = [codex(n, "function_call", call_id="call_0", name=name) for n, name in enumerate(["make", "fix", "make"])]
    take(store, write(path, conversation("codex", 0) + calls))
    assert [text for _, text in said(store)] == ["make", "fix", "make"]


def test_a_repeated_prompt_with_no_time_is_new_in_a_rewritten_file(store, path):
    def rollout(*words):
        return lines(conversation("codex", 0) + [codex_says(0, "user", word) for word in words])

    take(store, write(path, rollout("yes", "next")))
    take(store, write(path, rollout("yes", "next", "yes").replace(b"\n", b"\r\n")))
    assert [text for _, text in said(store)] == ["yes", "next", "yes"]


@pytest.mark.parametrize(
    "field",
    [
        *(" " * padding + "postgres://ann:Xk29fjq0Zp81mQ@db" for padding in range(1920, 1970, 7)),
        "API_KEY\t=\tXk29fjq0Zp81mQ",
        "\x1b[31mghp_\x1b[0mXk29fjq0Zp81mQ" + "aB3" * 8,
    ],
    ids=len,
)
def test_an_unknown_record_is_masked_before_it_is_escaped_or_cut(store, path, field):
    take(
        store, write(path, [*conversation("codex", 0), codex(1, "novelty", field=f"The settings were read as {field}")])
    )
    assert len(said(store)) == 1 and is_only_sealed(store, "Xk29f")


def test_a_scrubbed_image_does_not_come_back(store, path):
    data = base64.b64encode(b"\x89PNG open-sesame" + bytes(5000)).decode()
    image = [{"type": "image", "source": {"media_type": "image/png", "data": data}}]
    take(store, write(path, [claude("a", None, image)]))
    store.scrub(only(store).session, ["open-sesame"])
    take(store, write(path, b"\n" + path.read_bytes() + lines([claude("b", "a", image)])))
    assert len(said(store, view="entries")) == 2 and data.encode() not in source(store)
    assert store.verify(secrets=["open-sesame"]) == []


def test_a_gemini_thought_may_lack_its_description(store, path):
    reply = gemini("a", "gemini", "answer", thoughts=[{"subject": "plan"}, {"subject": "act", "description": None}])
    take(store, write(path, [*conversation("gemini", 0), reply]))
    assert [block.text for block in store.open(only(store).session).entry(1).blocks] == ["plan", "act", "answer"]


def test_a_phrase_that_only_an_earlier_import_knew_to_mask_is_not_doubled(store, tool, path, monkeypatch):
    records = conversation(tool, 0) + turn(tool, 0, "prompt correct horse battery staple ok")
    monkeypatch.setenv("MY_PASSPHRASE", "correct horse battery staple")
    take(store, write(path, lines(records).rstrip()))
    monkeypatch.delenv("MY_PASSPHRASE")
    take(store, write(path, lines(records + turn(tool, 1))))
    assert is_only_sealed(store, "horse")
    take(store, write(path, b"\n" + lines(records + turn(tool, 1) + turn(tool, 2))))
    assert texts(store) == ["prompt [masked:env-secret] ok", "answer 0", *turns(1, 2)]


def test_parents_and_repeats_are_found_after_their_keys_have_left_memory(store, path, monkeypatch):
    monkeypatch.setattr(record_index, "_RECENT_KEYS", 3)
    take(store, write(path, [*conversation("claude", 4), *turn("claude", 1), claude("x", "a0", "instead")]))
    assert (only(store).entries, said(store)[-2:]) == (17, [("assistant", "answer 0"), ("user", "instead")])
