"""The observer's keys, in one table from which both the bindings and the help screen come."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from .layout import THINKING, TOOLS
from .viewer import Viewer

if TYPE_CHECKING:
    from .screen import Screen
    from .worker import Command

Action = Callable[["Screen"], object]


class Key(NamedTuple):
    shown: str
    meaning: str
    actions: dict[str, Action]  # by prompt_toolkit's names for keys, separated by spaces


def _send(command: Command, label: str = "") -> Action:
    return lambda screen: screen.worker.submit(command, label)


def _lines(direction: int) -> Action:
    def action(screen: Screen) -> None:
        rows = direction * (screen.count or 1)
        screen.worker.submit(lambda viewer: viewer.scroll(rows), "scrolling")

    return action


def _screens(share: float) -> Action:
    return _send(lambda viewer: viewer.scroll(screens=share))


def _go(otherwise: Command) -> Action:
    return lambda screen: screen.jump(str(screen.count)) if screen.count else _send(otherwise, "the jump")(screen)


def _branch(direction: int) -> Action:
    return _send(lambda viewer: viewer.change_branch(direction), "the change of branch")


def _again(step: int) -> Action:
    return _send(lambda viewer: viewer.search(step=step), "the search")


KEYS = (
    Key("j k ↓ ↑", "scroll a line (or the wheel)", {"j down c-e c-n": _lines(1), "k up c-y c-p": _lines(-1)}),
    Key("space b", "scroll a screen", {"space pagedown c-f": _screens(1), "b pageup c-b": _screens(-1)}),
    Key("d u", "scroll half a screen", {"d c-d": _screens(0.5), "u c-u": _screens(-0.5)}),
    Key("g G", "go to the start, the end", {"g < home": _go(Viewer.to_start), "G > end": _go(Viewer.to_end)}),
    Key(":N  Ng", "go to entry N, on any branch", {":": lambda screen: screen.ask("Go to entry: ", screen.jump)}),
    Key(
        "J K ] [",
        "move the cursor to the next, previous entry (or click)",
        {"J ]": _send(lambda viewer: viewer.step(1)), "K [": _send(lambda viewer: viewer.step(-1))},
    ),
    Key("h l ← →", "show the previous, next branch", {"h left": _branch(-1), "l right": _branch(1)}),
    Key("/", "search all branches for a regular expression", {"/": lambda screen: screen.ask("/", screen.search)}),
    Key("n N", "go to the next, previous match", {"n": _again(1), "N": _again(-1)}),
    Key("Enter Tab", "fold or unfold the entry under the cursor", {"enter tab": _send(Viewer.toggle_fold)}),
    Key("o", "fold or unfold all tool output", {"o": _send(lambda viewer: viewer.toggle_folds(TOOLS))}),
    Key("t", "fold or unfold all thinking", {"t": _send(lambda viewer: viewer.toggle_folds(THINKING))}),
    Key("F", "follow the writer, or stop following", {"F": _send(Viewer.toggle_follow)}),
    Key("e", "export the branch to a file (.md, .jsonl, or text)", {"e s": lambda screen: screen.ask_to_export()}),
    Key("f", "fork at the cursor into a new session", {"f": lambda screen: screen.ask_to_fork()}),
    Key("Esc", "cancel what is running, or clear the search", {"escape": lambda screen: screen.cancel()}),
    Key("?", "show this help", {"?": lambda screen: screen.show_help()}),
    Key("q", "quit", {"q Q": lambda screen: screen.quit(0)}),
)
