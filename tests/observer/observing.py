"""Opening the observer in a test."""

from contextlib import contextmanager
from pathlib import Path

from tests.pty.terminal import Terminal


@contextmanager
def observing(ref, **options):
    with Terminal("smith-run", "--observe", ref, **options) as terminal:
        terminal.wait_for("READ-ONLY")
        yield terminal


@contextmanager
def only_reading(session, entry="", **options):
    """An observer that must quit cleanly and leave every byte of the file as it was."""
    before = Path(session.path).read_bytes()
    with observing(f"{session.id}{entry}", **options) as terminal:
        yield terminal
        terminal.send("q")
        assert terminal.wait_for_exit() == 0
    assert Path(session.path).read_bytes() == before


def press(terminal, keys, *texts, gone=()):
    terminal.send(keys)
    terminal.wait_for(*texts, gone=gone)


def top_is(terminal, text):
    terminal.wait_until(lambda: terminal.lines[1].lstrip("▌ ") == text, f"{text!r} at the top")
