"""Choosing a session by typing a few words."""

import signal
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Event

import pytest

from smithlib import Store
from smithlib.observer.ranker import Ranker, Request
from tests.observer.observing import press
from tests.observer.watching import WatchedDisk
from tests.pty.terminal import CTRL_C, CTRL_D, DOWN, ENTER, ESCAPE, UP, Terminal

TOPICS = {"redis": "We dropped redis because of evictions.", "login": "The flaky test timed out.", "docs": "Typos."}


@pytest.fixture
def topics(store):
    for age, (name, answer) in enumerate(TOPICS.items()):
        with (
            store.create(id=name, title=f"About {name}", cwd=f"/work/{name}-app", created=0) as session,
            session.batch(),
        ):
            for text in "an opening", *["some filler"] * 30, answer, *["more filler"] * 30, f"The end of {name}.":
                session.append("user", text, time=1000 - age)
    return store


@contextmanager
def picking(command="exec smith-run --observe"):
    with Terminal("sh", "-c", command, columns=100) as terminal:
        terminal.wait_for("Find:", "session 1 of")
        yield terminal


def test_it_lists_the_newest_first_and_previews_the_end(topics):
    with picking() as terminal:
        terminal.wait_for("▌ 1970-01-01  redis-app  smith  About redis", "About docs", "The end of redis.")
        press(terminal, DOWN * 5 + UP, "session 2 of 3", "The end of login.")
        press(terminal, "\x1b[<0;5;4M", "session 3 of 3", "The end of docs.")


def test_typing_ranks_enter_reads_and_q_comes_back(topics):
    with picking() as terminal:
        press(terminal, "timing flaky tests", "── login:32 ─", "▌ The flaky test timed out.", gone=["About redis"])
        press(terminal, ENTER, "READ-ONLY", "entry 32 of 63", gone=["Find:"])
        row = terminal.lines.index("▌ The flaky test timed out.")
        assert terminal.screen.buffer[row][6].reverse and not terminal.screen.buffer[row][2].reverse
        press(terminal, "q", "Find: timing flaky tests", "── login:32 ─")
        press(terminal, ESCAPE, "session 1 of 3", gone=["timing"])
        terminal.send(ESCAPE)
        assert terminal.wait_for_exit() == 0


def test_enter_does_not_wait_for_the_screen(topics):
    with picking() as terminal:
        press(terminal, "flaky" + ENTER, "READ-ONLY", "About login")
        terminal.send("Q")
        assert terminal.wait_for_exit() == 0


def test_words_that_match_nothing_leave_it_open(topics):
    with picking() as terminal:
        press(terminal, "zzyzx" + ENTER, "Find: zzyzx", "no session matches")
        press(terminal, '\x15"dropped redis', "── redis:32 ─")


def test_piped_refs_are_what_there_is_to_pick_from(topics):
    with picking("smith-grep 'flaky|Typos' | smith-run --observe -") as terminal:
        terminal.wait_for("session 1 of 2", "▌ The flaky test timed out.", gone=["About redis"])
        press(terminal, "evictions", "no session matches")


@pytest.mark.parametrize(("ending", "status"), [(CTRL_C, 130), (CTRL_D, 0), (signal.SIGTERM, 143)])
def test_the_terminal_is_restored(topics, ending, status):
    with picking() as terminal:
        (terminal.send if isinstance(ending, str) else terminal.process.kill)(ending)
        assert terminal.wait_for_exit() == status
    assert terminal.output.rindex(b"\x1b[?1049l") > terminal.output.rindex(b"\x1b[?1049h")


def test_without_a_terminal_it_says_what_to_use(topics, sh):
    assert "use smith-find" in sh("smith-run --observe", status=2).stderr


def test_a_new_query_stops_the_ranking_of_the_last(topics):
    disk, answered, failures = WatchedDisk(), SimpleQueue(), []
    ranker, is_reading, may_go_on = Ranker(Store(topics.path, disk=disk), None), Event(), Event()
    disk.before_read = lambda: (is_reading.set(), may_go_on.wait(60))
    ranker.ask(Request("flaky"))
    ranker.start(lambda: answered.put(ranker.choices), failures.append)
    assert is_reading.wait(60)
    ranker.ask(Request("evictions"))
    may_go_on.set()
    choices = answered.get(timeout=60)
    ranker.stop()
    assert (choices.query, str(choices.found[0].ref), failures) == ("evictions", "redis:32", [])
