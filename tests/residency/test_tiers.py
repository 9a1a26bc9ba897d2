"""Sessions move between Hot, Cold and paged out, and stay themselves."""

import os
import subprocess
import sys

import pytest

from smithlib import BusyError, DamageError, Image, InputError, NotFoundError, Ref, SmithError, Text
from smithlib.residency import ClosedError, PayloadError, workingset
from tests.residency.looking import slot_of, stored_texts, texts, tiers

GUARDS = {"tools": {"bash": "deny"}}


def fill(sessions, count, **settings):
    ids = [sessions.create(**settings) for _ in range(count)]
    for id in ids:
        sessions.append(id, "user", f"in {id}")
    return ids


def test_hot_count_is_bounded_and_no_identity_is_lost(residency):
    sessions, ids = residency(hot=3), []
    for n in range(12):
        ids.append(sessions.create(owner=f"owner {n}", project="p", mode="plan", guards=GUARDS))
        sessions.append(ids[-1], "user", f"text {n}")
        assert sessions.status()["hot_sessions"] == min(n + 1, 3)
    assert tiers(sessions) == (3, 9, 0)
    assert sessions.status()["capacity_evictions"] == 0
    for n, id in enumerate(ids):
        assert sessions.append(id, "assistant", "more") == Ref(id, 2)
        metadata = sessions.metadata(id)
        assert (metadata.owner, metadata.project, metadata.mode, metadata.guards) == (f"owner {n}", "p", "plan", GUARDS)
        assert texts(sessions, id) == [f"text {n}", "more"]


def test_a_target_of_zero_keeps_one_hot(residency):
    sessions = residency(hot=0)
    fill(sessions, 3)
    assert tiers(sessions) == (1, 2, 0)


def test_the_least_recently_used_is_demoted(residency):
    sessions = residency(hot=3)
    first, second, third = fill(sessions, 3)
    sessions.append(first, "user", "again")
    texts(sessions, second)
    sessions.create()
    assert [sessions.is_hot(id) for id in (first, second, third)] == [True, True, False]


@pytest.mark.parametrize("cold_bytes", [None, 0])
def test_queries_promote_nothing_and_write_nothing(residency, disk, cold_bytes):
    sessions = residency(hot=1, cold_bytes=cold_bytes)
    ids = fill(sessions, 3)
    before, syncs = sessions.status(), disk.syncs
    for id in ids:
        assert texts(sessions, id) == [f"in {id}"]
        assert sessions.metadata(id).id == id
    assert (sessions.status(), disk.syncs) == (before, syncs)
    assert sessions.is_hot(ids[-1])


def test_past_the_budget_the_oldest_payloads_go_but_not_local_fields(residency):
    sessions, token = residency(hot=1, cold_bytes=25_000), object()
    ids = []
    for _ in range(6):
        ids.append(sessions.create())
        sessions.local(ids[-1])["completion"] = token
        sessions.append(ids[-1], "user", "x" * 10_000)
    assert tiers(sessions) == (1, 2, 3)
    assert 20_000 < sessions.status()["cold_payload_bytes"] < 25_000
    assert slot_of(sessions, ids[0]).payload is None
    assert sessions.append(ids[0], "user", "back").entry == 2
    assert sessions.local(ids[0])["completion"] is token


def test_another_process_may_write_to_a_cold_session(residency, store):
    sessions = residency(hot=1)
    read_first, written_first, hot = fill(sessions, 3)
    script = "import sys, smithlib\nwith smithlib.Store().resume(sys.argv[1]) as s:\n"
    script += "    s.append('user', 'theirs', key='k'); s.set_attributes(guards={'tools': {'*': 'deny'}})"
    for id in (read_first, written_first):
        subprocess.run([sys.executable, "-c", script, id], check=True)
    with pytest.raises(BusyError):
        store.resume(hot)
    assert texts(sessions, read_first)[1:] == ["theirs"]
    assert sessions.append(written_first, "user", "ours").entry == 3
    assert sessions.append(written_first, "user", "theirs again", key="k").entry == 2
    assert stored_texts(store, written_first)[1:] == texts(sessions, written_first)[1:] == ["theirs", "ours"]
    assert sessions.metadata(written_first).guards == sessions.metadata(read_first).guards == {"tools": {"*": "deny"}}


def test_a_cold_session_held_elsewhere_is_busy_but_readable(residency, store):
    sessions = residency(hot=1)
    id, other = fill(sessions, 2)
    with store.resume(id):
        with pytest.raises(BusyError):
            sessions.append(id, "user", "refused")
        assert texts(sessions, id) == [f"in {id}"]
        assert sessions.is_hot(other)
    assert sessions.append(id, "user", "now").entry == 2


def test_a_scrubbed_cold_session_is_read_again_and_the_secret_stays_out(residency, store):
    sessions = residency(hot=1)
    id = sessions.create()
    sessions.append(id, "user", "it is swordfish42")
    sessions.demote(id)
    store.scrub(id, ["swordfish42"])
    sessions.append(id, "user", "swordfish42 again", durable=False)
    assert not any("swordfish42" in text for text in texts(sessions, id))


def test_the_latest_2000_events_and_the_context_are_held(residency):
    sessions = residency()
    id = sessions.create()
    with sessions.edit(id) as session:
        session.append("system", "the prompt")
        for n in range(2, 3000):
            session.append("user", str(n))
        session.compact("summary", first_kept=900)
    sessions.demote(id)
    with sessions.view(id) as view:
        assert view.held == [1, *range(900, 3001)]
    with sessions.edit(id) as session:
        session.compact("shorter")
    sessions.demote(id)
    with sessions.view(id) as view:
        assert view.held == [1, *range(1002, 3002)]
        assert [entry.text for entry in view.effective()] == ["the prompt", "shorter"]
        assert [entry.number for entry in view.branch()] == [*range(1, 3002)]


def test_a_hot_session_does_not_grow_without_end(residency, monkeypatch):
    monkeypatch.setattr(workingset, "HELD_BYTES", 200_000)
    sessions = residency()
    id = sessions.create()
    for _ in range(100):
        sessions.append(id, "user", "x" * 10_000)
    with sessions.view(id) as view:
        assert 15 <= len(view.held) <= 25
        assert len([*view.effective()]) == 100


def test_images_and_huge_text_stay_in_the_file_once_written(residency):
    sessions, blocks = residency(), (Text("é" * 700_000), Image("image/png", b"pixels"))
    id = sessions.create()
    sessions.append(id, "user", blocks)
    with sessions.view(id) as view:
        assert view.held == []
        assert view.entry(1).blocks == blocks


def test_moving_a_session_does_not_read_its_images(residency, disk):
    sessions = residency(cold_bytes=0)
    id = sessions.create()
    for n in range(3):
        sessions.append(id, "user", Image("image/png", bytes([n]) * 2_000_000))
    sessions.append(id, "user", "text")
    sessions.demote(id)
    disk.bytes_read = 0
    sessions.append(id, "user", "more")
    sessions.demote(id)
    assert 0 < disk.bytes_read < 1_000_000


def test_a_session_removed_while_hot_is_reported_and_forgotten(residency, store):
    sessions = residency()
    (id,) = fill(sessions, 1)
    os.remove(store.info(id).path)
    with pytest.raises(NotFoundError):
        sessions.append(id, "user", "into nothing")
    with pytest.raises(NotFoundError):
        sessions.delete(id)
    assert not any(sessions.status().values())


def test_restore_checks_each_session_keeps_it_cold_and_takes_no_lock(residency, store):
    with residency() as earlier:
        *good, bad = fill(earlier, 4, owner="ann", guards=GUARDS)
    with open(store.info(bad).path, "r+b") as file:
        file.seek(file.read().index(f"in {bad}\n".encode()))
        file.write(b"X")
    with store.create() as odd:
        odd.set_attributes(guards="everything")
    sessions, errors = residency(), []
    assert sessions.restore(on_error=errors.append) == 3
    assert {type(error) for error in errors} == {DamageError, InputError}
    assert tiers(sessions) == (0, 3, 0)
    assert {store.info(id).state for id in good} == {"idle"}
    assert texts(sessions, good[0]) == [f"in {good[0]}"]
    assert sessions.metadata(good[0]).guards == GUARDS


def test_closed_sessions_refuse_changes_and_leave_memory_after_retention(residency, store):
    lasting, brief = residency(closed_seconds=3600), residency(closed_seconds=0)
    (kept,), (gone, active) = fill(lasting, 1), fill(brief, 2)
    lasting.close_session(kept)
    brief.close_session(gone)
    brief.demote(active)
    assert lasting.status()["cold_payload_bytes"] > 0 == lasting.status()["capacity_evictions"]
    assert brief.status()["capacity_evictions"] == 1
    assert (tiers(lasting), tiers(brief)) == ((0, 0, 0), (0, 1, 0))
    assert store.info(gone).state == "idle"
    with pytest.raises(ClosedError):
        brief.append(gone, "user", "no")
    assert store.info(gone).state == "idle" and not brief.is_hot(gone)
    brief.reopen(gone)
    assert brief.append(gone, "user", "yes").entry == 2


@pytest.mark.parametrize("spoil", ["flip", "cut", "swap", "owner", "guards", "lifecycle"])
def test_a_corrupt_or_mismatched_payload_is_an_error_and_the_file_is_left_alone(residency, store, spoil):
    sessions = residency(hot=1)
    id, other, _ = fill(sessions, 3, owner="ann", guards=GUARDS)
    slot, size = slot_of(sessions, id), store.info(id).bytes
    payloads = {"flip": slot.payload[:-2] + b"??", "cut": slot.payload[:5], "swap": slot_of(sessions, other).payload}
    if spoil in payloads:
        slot.payload = payloads[spoil]
    else:
        slot.metadata = slot.metadata.with_attributes({spoil: {"owner": "bob", "guards": {}}.get(spoil, "closed")})
    with pytest.raises(PayloadError):
        texts(sessions, id)
    with pytest.raises(PayloadError):
        sessions.append(id, "user", "no")
    assert store.info(id).bytes == size
    assert sessions.append(other, "user", "unharmed").entry == 2


def test_guards_are_not_widened_by_a_caller_or_a_fork(residency):
    sessions, guards = residency(), {"tools": {"bash": "deny"}}
    (id,) = fill(sessions, 1, guards=guards)
    guards["tools"].clear()
    sessions.metadata(id).guards["tools"].clear()
    assert sessions.metadata(id).guards == sessions.metadata(sessions.fork(Ref(id))).guards == GUARDS


@pytest.mark.parametrize("id", ["nothing", "../store/x", "", "a\0b", "\ud800", "x" * 5000])
def test_an_unknown_id_leaves_no_trace(residency, id):
    sessions = residency()
    for attempt in (sessions.metadata, sessions.local, sessions.delete, lambda id: sessions.append(id, "user", "x")):
        with pytest.raises(NotFoundError):
            attempt(id)
    assert not sessions._table.slots()


def test_bad_settings_create_no_file(residency, store):
    with pytest.raises(InputError, match="guards"):
        residency().create(guards=["bash"])
    assert os.listdir(store.path) == []


def test_use_inside_a_block_is_refused_instead_of_hanging(residency):
    sessions = residency()
    (id,) = fill(sessions, 1)
    with sessions.view(id), pytest.raises(SmithError, match="inside"):
        sessions.append(id, "user", "x")


def test_a_session_replaced_while_hot_goes_on_in_the_new_file(residency, store, sh):
    sessions = residency()
    id = sessions.create("s")
    first = sessions.append(id, "user", "one")
    sh(f"cp store/{id}.smith copy; mv copy store/{id}.smith")
    sessions.append(id, "user", "two")
    sessions.append(id, "user", "three", parent=first)
    assert [entry.text for entry in store.open(sessions.fork(id)).entries()] == ["one", "three"]


@pytest.mark.parametrize("harm", ["truncate -s -1500 $file", "dd if=/dev/zero of=$file bs=1 count=9 conv=notrunc"])
def test_deleting_leaves_nothing_of_a_torn_or_damaged_session(residency, store, sh, harm):
    with store.create(id="s") as session:
        session.append("user", "private " * 1000)
    sh(f"file=store/s.smith; echo private > $file.tail-1-a; {harm}")
    residency().delete("s")
    assert os.listdir(store.path) == []


def test_the_rule_for_a_tool_with_a_secrets_name_is_not_masked(residency):
    sessions, guards = residency(), {"tools": {"reset_password": "deny", "get_passwd": "allow"}}
    assert sessions.metadata(sessions.create(guards=guards)).guards == guards
