"""Changes that are not written yet survive everything but the end of the process."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smithlib import BusyError, Image, InputError, NotFoundError, Text, Thinking, ToolCall, ToolResult, WriteError
from smithlib.residency import Residency, UnsavedError, cold, pool, workingset
from tests.masking.examples import in_clear
from tests.residency.looking import picture, slot_of, stored_texts, texts, tiers

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.mark.parametrize("goes_cold", [False, True])
def test_a_mutation_during_a_flush_is_not_marked_written(residency, disk, store, goes_cold):
    sessions = residency()
    id = sessions.create()
    disk.holding = True
    with ThreadPoolExecutor(1) as threads:
        first = threads.submit(sessions.append, id, "user", "first")
        assert disk.entered.wait(60)
        assert sessions.append(id, "user", "second", durable=False).entry == 2
        if goes_cold:
            sessions.demote(id)
        disk.release.set()
        first.result()
    assert sessions.is_hot(id) != goes_cold
    assert (stored_texts(store, id), texts(sessions, id)) == (["first"], ["first", "second"])
    assert sessions.status()["dirty_sessions"] == 1
    sessions.flush()
    assert stored_texts(store, id) == ["first", "second"]
    assert store.info(id).state == ("idle" if goes_cold else "live")


def test_failed_persistence_keeps_the_change_and_the_lock_until_the_disk_works(residency, disk, store):
    sessions = residency(hot=1, cold_bytes=0, closed_seconds=0)
    id = sessions.create()
    disk.full = True
    with pytest.raises(UnsavedError, match="No space left"):
        sessions.append(id, "user", "precious", key="k")
    with pytest.raises(UnsavedError):
        sessions.append(id, "user", "precious", key="k")
    with pytest.raises(UnsavedError):
        sessions.close_session(id)
    with pytest.raises(UnsavedError):
        sessions.close()
    status = sessions.status()
    assert (status["hot_sessions"], status["dirty_sessions"], status["capacity_evictions"]) == (0, 1, 0)
    assert (stored_texts(store, id), texts(sessions, id)) == ([], ["precious"])
    with pytest.raises(BusyError):
        store.resume(id)
    disk.full = False
    sessions.flush()
    assert stored_texts(store, id) == ["precious"]
    assert sessions.status()["capacity_evictions"] == 1
    assert store.verify() == []


def test_it_is_written_unasked_once_the_disk_works(residency, disk, store):
    sessions = residency(flush_seconds=0.01)
    id = sessions.create()
    disk.full = True
    with pytest.raises(UnsavedError):
        sessions.append(id, "user", "precious")
    disk.full = False
    deadline = time.monotonic() + 60
    while sessions.status()["dirty_sessions"]:
        assert time.monotonic() < deadline
        os.sched_yield()
    assert stored_texts(store, id) == ["precious"]


def test_past_the_limit_of_unsaved_bytes_new_changes_are_refused(residency, disk, monkeypatch):
    monkeypatch.setattr(pool, "UNSAVED_BYTES", 1000)
    sessions = residency()
    id = sessions.create()
    disk.full = True
    sessions.append(id, "user", "x" * 2000, durable=False)
    with pytest.raises(WriteError, match="refused"):
        sessions.append(id, "user", "more", durable=False)
    assert len(texts(sessions, id)) == 1


def test_live_state_makes_the_round_trip_without_loss(residency, disk, store):
    sessions, completion = residency(), object()
    id = sessions.create(owner="ann")
    sessions.append(id, "system", "saved")
    sessions.local(id).update(completion=completion, instructions=TOKEN)
    disk.full = True
    with sessions.edit(id, durable=False) as session:
        session.append(
            "user", [Text("lone \ud800 " + "é" * 600_000), Image("image/png", b"1"), Image("image/gif", b"2")]
        )
        session.append("assistant", [Thinking("hm", "sig"), ToolCall("c", "bash", {"n": [1.5, 2**70, None]})], key="k")
        session.append("tool", ToolResult("c", "failed", True), meta={"a": {"b": 1}})
        session.append("output", b"\xff\x00")
        session.compact("summary", 3)
        session.select(4)
        session.ack("editor", 3)
        session.describe(name="renamed")
        session.configure(mode="plan", guards={"tools": {}})
        before, metadata = picture(session), session.metadata
    sessions.demote(id)
    assert tiers(sessions) == (0, 1, 0)
    for door in (sessions.view, lambda id: sessions.edit(id, durable=False)):
        with door(id) as view:
            assert (picture(view), view.metadata, view.acked("editor"), view.saved) == (before, metadata, 3, 1)
    assert sessions.local(id) == {"completion": completion, "instructions": TOKEN}
    disk.full = False
    sessions.close()
    with store.open(id) as reader:
        assert (picture(reader), reader.summary.name, reader.lookup("retry", "k")) == (before, "renamed", 3)
    assert sessions.metadata(id) == metadata


@pytest.mark.parametrize("goes_cold", [False, True])
def test_a_view_shows_unwritten_names_attributes_and_entries(residency, disk, store, goes_cold):
    sessions = residency()
    id = sessions.create("before")
    sessions.append(id, "system", "written")
    disk.full = True
    with sessions.edit(id, durable=False) as session:
        session.append("user", "the title")
        session.append("assistant", "reply", meta={"model": "m", "usage": {"output": 7}})
        session.rename("after")
        session.set_attributes(ticket=12)
        session.configure(mode="plan")
    if goes_cold:
        sessions.demote(id)

    def check(reader):
        summary = reader.summary
        assert (summary.name, summary.title, summary.model) == ("after", "the title", "m")
        assert (summary.usage["m"]["output"], reader.attributes) == (7, {"ticket": 12, "mode": "plan"})
        reader.check_number(3)
        with pytest.raises(NotFoundError, match="has entries 1-3"):
            reader.entry(4)

    with sessions.view(id) as view:
        check(view)
    assert store.info(id).name == "before"
    disk.full = False
    sessions.flush()
    with store.open(id) as reader:
        check(reader)


def test_a_view_of_a_cold_session_shows_another_writers_new_name(residency, store):
    sessions = residency()
    id = sessions.create("before")
    sessions.demote(id)
    with store.resume(id) as theirs:
        theirs.rename("after")
    with sessions.view(id) as view:
        assert view.summary.name == "after"
    sessions.append(id, "user", "this sets the title, and keeps the name")
    assert store.info(id).name == "after"


def test_dirty_state_is_masked_and_out_of_the_callers_reach(residency, disk, store):
    sessions, meta = residency(), {"note": "plain"}
    id = sessions.create(owner=TOKEN)
    disk.full = True
    with sessions.edit(id, durable=False) as session:
        session.append("assistant", f"use {TOKEN}", meta=meta)
        session.describe(name=TOKEN)
        session.configure(guards={"why": TOKEN})
        meta["model"] = session.entry(1).meta["model"] = TOKEN
    sessions.demote(id)
    assert TOKEN.encode() not in slot_of(sessions, id).payload
    disk.full = False
    sessions.flush()
    assert not in_clear(store, TOKEN)


def test_a_failed_demotion_stays_hot(residency, monkeypatch):
    sessions = residency(hot=1)
    first = sessions.create()
    sessions.append(first, "user", "kept")

    def exhausted(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(cold, "pack", exhausted)
        sessions.create()
        assert tiers(sessions) == (2, 0, 0)
        assert sessions.append(first, "user", "still writable").entry == 2
    sessions.create()
    assert tiers(sessions) == (1, 2, 0)
    assert texts(sessions, first) == ["kept", "still writable"]


@pytest.mark.parametrize(
    "bad",
    [
        lambda session: session.append("user", "x", meta={"n": float("nan")}),
        lambda session: session.append("user", "x", parent=9),
        lambda session: session.append("user", "x", time=10**18),
        lambda session: session.append("assistant", "x", meta={"model": "m" * 20_000}),
        lambda session: session.append("compaction", "x", meta={"first_kept": 1}, parent=None),
        lambda session: session.describe(name="n" * 20_000),
        lambda session: session.remember("a", "b", -1),
        lambda session: session.ack("a", 9),
        lambda session: session.configure(mode=3),
    ],
)
def test_what_storage_would_refuse_is_refused_at_once_with_its_whole_edit(residency, store, bad):
    sessions = residency()
    id = sessions.create()
    with pytest.raises(InputError), sessions.edit(id, durable=False) as session:
        session.append("user", "taken back", key="k")
        session.rename("taken back")
        bad(session)
    assert sessions.append(id, "user", "next", key="k").entry == 1
    assert (stored_texts(store, id), store.info(id).name, store.info(id).title) == (["next"], None, "next")


def test_parallel_writes_under_churn(residency, store):
    sessions = residency(hot=2, cold_bytes=3000, flush_seconds=0.005)
    ids = [sessions.create() for _ in range(7)]

    def work(worker):
        random, written = Random(worker), []
        for n in range(60):
            id, text = random.choice(ids), f"{worker}.{n}"
            written.append((sessions.append(id, "user", text, key=text, durable=n % 3 > 0), text))
            assert text in texts(sessions, id)
            assert sessions.status()["hot_sessions"] <= 2
        return written

    with ThreadPoolExecutor(6) as threads:
        written = [pair for pairs in threads.map(work, range(6)) for pair in pairs]
    sessions.close()
    stored = {id: stored_texts(store, id) for id in ids}
    assert sum(map(len, stored.values())) == 360
    assert all(stored[ref.session][ref.entry - 1] == text for ref, text in written)
    assert store.verify() == []


STEPS = st.tuples(
    st.sampled_from(["user", "user", "system", "compact", "select", "demote", "flush"]), st.integers(0, 99)
)


@settings(max_examples=40)
@given(steps=st.lists(STEPS, max_size=25), cold_bytes=st.sampled_from([None, 0]))
def test_a_resident_session_reads_like_a_plain_one(store, monkeypatch, steps, cold_bytes):
    monkeypatch.setattr(workingset, "TAIL_EVENTS", 3)

    def anonymous(reader):
        seen = picture(reader)
        return seen | {"entries": [(entry["parent"], entry["kind"], entry["meta"]) for entry in seen["entries"]]}

    with store.create() as plain, Residency(store, cold_bytes=cold_bytes, flush_seconds=None) as sessions:
        id = sessions.create()
        for step, n in steps:
            if step in ("demote", "flush"):
                getattr(sessions, step)(id)
            else:
                branch = [None, *plain.reader.ancestors(plain.leaf)]
                with sessions.edit(id, durable=False) as resident:
                    for session in (plain, resident):
                        if step == "select":
                            session.select(n % (session.count + 1) or None)
                        elif step == "compact":
                            session.compact("summary", branch[n % len(branch)])
                        else:
                            session.append(step, "text")
            with sessions.view(id) as view:
                assert anonymous(view) == anonymous(plain.reader)
