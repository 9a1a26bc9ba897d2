"""Arguments that are almost right are understood or refused, never misread."""

from datetime import date
from pathlib import Path

import pytest

from smithlib import Ref, ToolCall
from smithlib.core.errors import InputError
from smithlib.store.filters import Filter


def test_one_string_is_not_scrubbed_letter_by_letter(history):
    with pytest.raises(InputError, match="as a list"):
        history.scrub("review", "careful")
    with history.open("review") as reader:
        assert reader.entry(1).text == "Be careful."


def test_a_date_stands_for_its_whole_day(history):
    day = date(2026, 6, 10)
    assert [info.name for info in history.list(where=Filter(since=day, until=day))] == ["build"]


def test_seconds_are_not_taken_for_a_time():
    with pytest.raises(InputError, match="milliseconds"):
        Filter(since=1_780_000_000.5)


def test_refs_may_end_in_carriage_returns(sh, history):
    assert sh("smith-cat --json", input="review:1\rreview:2\r").stdout.count("\n") == 2


def test_one_string_is_not_looked_for_letter_by_letter(history):
    with pytest.raises(InputError, match="as a list"):
        history.verify(secrets="careful")


@pytest.mark.parametrize("name", ["abc 1", "abc1:2", "-h", "{x", "100%", "feature/login"])
def test_every_line_of_names_leads_back_to_its_session(sh, history, name):
    with history.create(name) as session:
        session.append("user", "the newest")
    assert sh("smith-ls -n 1 --names | smith-cat --format raw").stdout.strip() == "the newest"
    assert sh('smith-cat --format raw "$(smith-ls -n 1 --names)"').stdout.strip() == "the newest"


def test_a_ref_stands_for_an_entry_of_its_own_session_only(history):
    with history.create() as session:
        first = session.append("user", "one")
        session.append("user", "two")
        third = session.append("user", "three", parent=first)
        session.compact("summary", third)
        assert [entry.text for entry in session.reader.branch()] == ["one", "three", "summary"]
        session.select(first)
        assert session.leaf == 1
        with pytest.raises(InputError, match="not one entry of"):
            session.select(Ref("abc1", 2))


def test_the_habit_of_grep_e_does_no_harm(sh, history):
    assert sh("smith-grep -E -l 'compil(ing|ed)'").stdout == "abd2\n"


@pytest.mark.parametrize("command", ["smith-ls", "smith-grep error", "smith-verify"])
def test_a_link_to_a_missing_session_is_reported(sh, history, tmp_path, command):
    (tmp_path / "store" / "far.smith").symlink_to(tmp_path / "unmounted" / "far.smith")
    assert "far: a link to " in sh(command, status=2).stderr


def test_a_subagent_is_listed_once_its_parent_is_gone(sh, history, tmp_path):
    (tmp_path / "store" / "abc1.smith").unlink()
    assert sh("smith-ls --ids").stdout.split() == ["abd2", "sub3"]


def test_a_session_can_be_made_in_a_removed_folder(store, tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    store.create("homeless").close()
    assert store.info("homeless").cwd is None


def test_a_name_that_reads_as_an_entry_is_refused(sh, history):
    assert "would be read as an entry" in sh("smith-fork --name v:1 review", status=2).stderr


@pytest.mark.parametrize("kept", [4, 12, 19])
def test_scrubbing_reaches_a_string_that_the_title_cut_short(store, kept):
    secret = "Xk29fjQp81LmzW77abQc"
    with store.create(id="s") as session:
        session.append("user", "." * (80 - kept) + secret)
    assert any("title" in finding.problem for finding in store.verify(secrets=[secret]))
    for id in store.fork("s", scrub=[secret]), store.scrub("s", [secret]):
        assert b"Xk29" not in Path(store.info(id).path).read_bytes()
    assert store.verify(secrets=[secret]) == []


def test_following_ends_with_its_reader(sh, history):
    assert sh("smith-cat -F review | head -1", status=141).stdout.startswith("abc1:1")


def test_a_windows_path_is_found_as_it_was_recorded(sh, store):
    with store.create(id="s", cwd="E:\\app") as session:
        session.append("assistant", ToolCall("c", "Edit", {"file_path": "E:\\app\\a.conf"}))
    assert sh(r"smith-ls --ids --touched 'E:\app\a.conf'").stdout == "s\n"


def test_a_short_title_that_ends_like_a_secret_is_no_leak(store):
    with store.create() as session:
        session.append("user", "Please run the test")
    assert store.verify(secrets=["test_9fK2mQ7xLp04"]) == []


def test_an_unknown_unicode_class_is_named(sh, history):
    assert "unknown class" in sh(r"smith-grep '\p{Emoji}'", status=2).stderr
    assert sh("smith-grep -c '(?x)plea[ s]e[ x]'", status=1).stdout == ""


@pytest.mark.parametrize("flags", ["--tree --tail 3", "--tree -k user", "--format source --since 1d"])
def test_a_choice_that_would_be_ignored_is_refused(sh, history, flags):
    assert "whole session" in sh(f"smith-cat {flags} review", status=2).stderr


def test_scrubbing_reaches_a_title_that_was_shortened_or_respaced(store):
    secrets = ["internal-customer-name-Acme-Holdings", "my  phrase", "zebra-lantern-orchid-9-walrus-tango"]
    with store.create(id="s") as session:
        session.append("user", " ".join(secrets))
    for secret in secrets:
        store.scrub("s", [secret])
    assert store.info("s").title == " ".join(["[masked:scrubbed]"] * 3)
