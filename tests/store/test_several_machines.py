"""A store with a folder for each machine: each session counts once, as its fullest copy."""

import json
import os
import shutil
from pathlib import Path

import pytest

from smithlib import BusyError, NotFoundError, Store
from smithlib.storage import Disk
from tests.conftest import ROOT
from tests.test_manual import unescaped

USAGE = {"model": "m", "usage": {"input": 10}}


def write(folder, *texts, id="s1", source="smith", start=0):
    store = Store(folder)
    exists = Path(folder, f"{id}.smith").exists()
    with store.resume(Path(folder, f"{id}.smith")) if exists else store.create(id=id, source=source) as session:
        for text in texts:
            kind = "assistant" if text else "event"
            start += bool(text)
            session.append(kind, text, meta=USAGE if text else None, time=1000 * start)
    return Path(folder, f"{id}.smith")


def copy(path, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(path, target))


@pytest.fixture
def top(store):
    return Path(store.path)


def listed(store):
    return sorted((info.session, info.entries) for info in store.list())


def test_a_session_in_a_sub_folder_goes_by_its_id(sh, store, top):
    write(top / "laptop" / "2026", "quince")
    assert listed(store) == [("s1", 1)] and store.open("s1:1").entry(1).text == "quince"
    assert sh("smith-grep quince").stdout == "s1:1:assistant:quince\n"


def test_several_folders_are_one_store_and_the_first_takes_the_writes(sh, tmp_path):
    copy(write(tmp_path / "a", "one"), tmp_path / "b" / "s1.smith")
    write(tmp_path / "b", "two", id="s2")
    assert sorted(sh("smith-ls --ids --dir a --dir b --dir ./a").stdout.split()) == ["s1", "s2"]
    fork = sh("smith-fork --dir a --dir b s2").stdout.strip()
    assert (tmp_path / "a" / f"{fork}.smith").exists()
    assert "cannot read the store" in sh("smith-ls --dir a --dir missing", status=2).stderr


def test_a_stale_copy_at_the_top_never_hides_a_fuller_one(sh, store, top):
    fuller = copy(write(top, "one"), top / "laptop" / "s1.smith")
    write(fuller.parent, "two", start=1)
    assert listed(store) == [(str(fuller), 2)] and store.open("s1").count == 2
    assert store.open("s1:1").count == 1
    assert sh("smith-grep two | smith-cat --format raw").stdout == "two\n"


def test_an_entry_of_a_session_with_no_copy_at_the_top_needs_a_path(store, top):
    copy(write(top / "a", "one"), top / "b" / "s1.smith")
    assert len(store.list()) == 1 and store.open("s1").count == 1
    with pytest.raises(NotFoundError, match=f"{top}/a/s1.smith, {top}/b/s1.smith"):
        store.open("s1:1")


def test_copies_that_have_diverged_both_appear(store, top):
    other = copy(write(top, "one"), top / "laptop" / "s1.smith")
    write(top, "left", start=1)
    write(other.parent, "right", "on", start=1)
    assert listed(store) == [(str(other), 3), ("s1", 2)] and store.open("s1").count == 2


def test_two_imports_of_one_transcript_count_once_however_they_number_it(store, top):
    write(top / "old", "", "", "one", "", "", source="claude")
    fuller = write(top / "new", "one", "two", source="claude")
    assert listed(store) == [(str(fuller), 2)]


def test_a_scrubbed_copy_is_the_same_session(store, top):
    copy(write(top, "the word is swordfish"), top / "laptop" / "s1.smith")
    store.scrub(top / "s1.smith", ["swordfish"])
    assert listed(store) == [("s1", 1)]


@pytest.mark.parametrize(
    "name",
    ["s1.sync-conflict-20270101-101500-ABCDEFG", "s1 (conflicted copy 2027-01-01)", "s1 2", "s1-LAPTOP", "laptop/s1"],
)
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999, 1])
def test_conflict_copies_and_half_copied_files_do_no_harm(sh, top, name, share):
    whole = write(top, *["word " * 2000] * 5)
    os.truncate(copy(whole, top / f"{name}.smith"), int(whole.stat().st_size * share))
    copy(whole, top / ".s1.smith.Xy12ab")
    assert sh("smith-ls --ids; smith-grep -c word").stdout == "s1\ns1\t5\n"


def test_files_that_only_look_like_copies_are_kept_apart(store, top):
    write(top, "one", id="notes")
    write(top, "two", id="other").rename(top / "notes-2.smith")
    assert listed(store) == [("notes", 1), ("notes-2", 1)]


def test_verifying_and_scrubbing_cover_every_copy(sh, top, tmp_path):
    copy(write(top / "a", "the word is swordfish"), top / "b" / "s1.smith")
    (tmp_path / "list").write_text("swordfish\n")
    for refs in "", "s1":
        found = sh(f"smith-verify --json --secrets list {refs}", status=1).stdout.splitlines()
        assert {json.loads(line)["session"] for line in found} == {f"{top}/a/s1.smith", f"{top}/b/s1.smith"}
    sh("smith-fork --scrub list --replace s1; smith-verify --secrets list")


def test_resuming_another_machines_session_goes_on_in_a_copy_at_the_top(store, top):
    theirs = write(top / "laptop", "one")
    before = theirs.read_bytes()
    with store.resume("s1") as session:
        session.append("user", "mine")
    assert theirs.read_bytes() == before and listed(store) == [("s1", 2)]


def test_resuming_brings_a_stale_copy_up_to_date_and_forks_a_diverged_one(store, top):
    theirs = copy(write(top, "one"), top / "laptop" / "s1.smith")
    write(theirs.parent, "two", start=1)
    with store.resume("s1") as session:
        assert (session.id, session.append("user", "mine").entry) == ("s1", 3)
    write(theirs.parent, "theirs", start=2)
    with store.resume(theirs) as session:
        assert session.id != "s1" and [entry.text for entry in session.reader.branch()] == ["one", "two", "theirs"]
    assert store.open("s1:3").entry(3).text == "mine"


def test_a_session_that_is_being_written_in_a_sub_folder_is_busy(store, top):
    with Store(top / "laptop").create(id="s1"), pytest.raises(BusyError):
        store.resume("s1")


def test_a_home_folder_named_as_the_store_costs_a_bounded_look_and_says_so(sh, top, tmp_path):
    write(top, "one")
    for number in range(600):
        (top / "project" / "node_modules" / str(number) / "lib").mkdir(parents=True)
    (top / "project" / "loop").symlink_to(top)
    done = sh("smith-fork s1")
    assert "only some of its sub-folders" in done.stderr and done.stderr.count("\n") == 1
    assert "only some of its sub-folders" in sh("smith-verify", status=2).stderr
    disk, looks, skipped = Disk(), [], []
    disk.list = lambda path: looks.append(path) or os.listdir(path)
    assert len(Store(top, disk=disk, on_skipped=skipped.append).list()) == 2 and len(looks) < 250 and len(skipped) == 1


def test_a_command_line_lists_the_store_once_for_all_its_names(top):
    for name in "abcd":
        Store(top).create(name).close()
    disk, looks = Disk(), []
    disk.list = lambda path: looks.append(path) or os.listdir(path)
    typed = Store(top, disk=disk, for_command=True)
    assert [typed.info(name).name for name in "abcd"] == [*"abcd"] and len(looks) == 1
    Store(top).create("later").close()
    assert typed.info("later").name == "later"


def test_the_manuals_rsync_recipe_fetches_just_that_machines_own_sessions(sh, tmp_path):
    if not shutil.which("rsync"):
        pytest.skip("rsync is not installed")
    page = (ROOT / "man" / "smith.7").read_text()
    recipe = unescaped(page[page.index("rsync \\-a") :].partition(".EE")[0]).replace("laptop:", f"{tmp_path}/laptop/")
    here, there = (tmp_path / name / ".local/share/smith" for name in ("home", "laptop"))
    copy(write(here, "mine", id="mine"), there / "desktop" / "mine.smith")
    write(there, "swordfish")
    sh(recipe)
    write(there, "more", start=1)
    Store(there).scrub("s1", ["swordfish"])
    sh(recipe)
    assert os.listdir(here / "laptop") == ["s1.smith"] and listed(Store(here)) == [("mine", 1), ("s1", 2)]
    assert Store(here).verify(secrets=["swordfish"]) == []


def test_smith_run_resumes_another_machines_session_in_a_copy(sh, store, top):
    theirs = write(top / "laptop", "one")
    before = theirs.read_bytes()
    sh("smith-run --no-stdin --resume s1 -- echo mine")
    assert theirs.read_bytes() == before and sh("smith-grep -k output mine").stdout == "s1:3:output:mine\n"


def test_a_named_session_goes_on_from_its_fullest_copy(top):
    def say(folder, text):
        with Store(folder).session("ann") as session:
            session.append("user", text)
            return [entry.text for entry in session.reader.entries()], Path(session.path)

    _, laptop = say(top / "laptop", "one")
    texts, own = say(top, "two")
    assert texts == ["one", "two"] and own.parent == top
    copy(own, laptop)
    say(top / "laptop", "three")
    assert say(top, "four")[0] == ["one", "two", "three", "four"]
    assert [info.entries for info in Store(top).list()] == [4]


def test_a_copy_with_a_side_branch_of_its_own_has_diverged(sh, store, top):
    theirs = write(top / "laptop", "one", source="claude")
    sh("smith-run --dir store/laptop --no-stdin --resume s1 -- true")
    with Store(theirs.parent).resume("s1") as session:
        session.select(1)
    write(theirs.parent, "two", start=1)
    write(top, "one", "two", "three", "four", "five", source="claude")
    assert listed(store) == [(str(theirs), 4), ("s1", 5)]
    sh("smith-rm --yes s1", status=2)
    assert theirs.exists()


@pytest.mark.parametrize("place", ["laptop/{}.smith", "linked/{}.smith", "{} (conflicted copy).smith"])
@pytest.mark.parametrize("meanwhile", ["scrubbed", "opened", "removed"])
def test_a_named_session_finds_its_fullest_copy_wherever_that_lies(store, top, tmp_path, place, meanwhile):
    (tmp_path / "far").mkdir()
    (top / "linked").symlink_to(tmp_path / "far")
    with store.session("chat") as session:
        session.append("user", "one")
    mine = Path(session.path)
    theirs = copy(mine, tmp_path / "other" / mine.name)
    with Store(theirs.parent).session("chat") as session:
        session.append("user", "two")
    if meanwhile == "opened":
        store.session("chat").close()
    copy(theirs, top / place.format(mine.stem))
    if meanwhile == "scrubbed":
        store.scrub(mine.stem, ["absent"])
    elif meanwhile == "removed" and "/" in place:
        mine.unlink()
    with Store(top).session("chat") as session:
        session.append("user", "three")
        assert [entry.text for entry in session.reader.branch()] == ["one", "two", "three"]


def test_a_folder_is_read_whatever_its_name(store, top):
    write(top / "mac.smithlab.local", "one")
    assert listed(store) == [("s1", 1)]
