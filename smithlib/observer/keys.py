"""The observer's keys, in one table from which both the bindings and the help screen come."""

import os

from ..core.refs import SUFFIX
from ..render.appearance import THINKING, TOOLS
from .landmarks import CHANGE, PROMPT, Landmark
from .layout import INJECTED
from .screen import BACK, LONGEST_NUMBER, Action, Key, Screen
from .viewer import Viewer
from .worker import EXPORT, FORK, Command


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
    return lambda screen: _jump(screen, str(screen.count)) if screen.count else _send(otherwise, "the jump")(screen)


def _branch(direction: int) -> Action:
    return _send(lambda viewer: viewer.change_branch(direction), "the change of branch")


def _seek(landmark: Landmark, direction: int) -> Action:
    return _send(lambda viewer: viewer.seek(landmark, direction), "the jump")


def _folds(group: str) -> Action:
    return _send(lambda viewer: viewer.toggle_folds(group))


def _again(step: int) -> Action:
    return _send(lambda viewer: viewer.search(step=step), "the search")


def _jump(screen: Screen, text: str) -> None:
    digits = text.strip().removeprefix("#")
    if digits.isdecimal() and len(digits) <= LONGEST_NUMBER:
        screen.worker.submit(lambda viewer: viewer.jump(int(digits)), "the jump")
    elif digits == "q":
        screen.quit(BACK)
    elif digits:
        screen.message = "that is not an entry's number"


def _ask_for_entry(screen: Screen) -> None:
    screen.ask("Go to entry: ", lambda text: _jump(screen, text))


def _search(screen: Screen) -> None:
    screen.ask("/", lambda pattern: screen.worker.submit(lambda viewer: viewer.search(pattern), "the search"))


def _export(screen: Screen) -> None:
    default = os.path.basename(screen.worker.path).removesuffix(SUFFIX) + ".md"
    screen.ask(
        f"Export the branch to [{default}]: ",
        lambda name: screen.worker.submit(lambda viewer: viewer.export(name.strip() or default), EXPORT),
    )


def _fork(screen: Screen) -> None:
    screen.worker.submit(Viewer.hold_cursor)
    screen.ask(
        "Fork at the cursor (Esc cancels); name, if any: ",
        lambda name: screen.worker.submit(lambda viewer: viewer.fork(name.strip()), FORK),
    )


KEYS = (
    Key("j k ↓ ↑", "scroll a line (or the wheel)", {"j down c-e c-n": _lines(1), "k up c-y c-p": _lines(-1)}),
    Key("space b", "scroll a screen", {"space pagedown c-f": _screens(1), "b pageup c-b": _screens(-1)}),
    Key("d u", "scroll half a screen", {"d c-d": _screens(0.5), "u c-u": _screens(-0.5)}),
    Key("g G", "go to the start, the end", {"g < home": _go(Viewer.to_start), "G > end": _go(Viewer.to_end)}),
    Key(":N  Ng", "go to entry N, on any branch", {":": _ask_for_entry}),
    Key(
        "J K ] [",
        "move the cursor to the next, previous entry (or click)",
        {"J ]": _send(lambda viewer: viewer.step(1)), "K [": _send(lambda viewer: viewer.step(-1))},
    ),
    Key("p P } {", "go to the next, previous prompt", {"p }": _seek(PROMPT, 1), "P {": _seek(PROMPT, -1)}),
    Key("c C", "go to the next, previous change to a file", {"c": _seek(CHANGE, 1), "C": _seek(CHANGE, -1)}),
    Key("h l ← →", "show the previous, next branch", {"h left": _branch(-1), "l right": _branch(1)}),
    Key("/", "search all branches for a regular expression", {"/": _search}),
    Key("n N", "go to the next, previous match", {"n": _again(1), "N": _again(-1)}),
    Key(
        "Enter Tab",
        "fold or unfold the entry under the cursor",
        {"enter tab": _send(Viewer.toggle_fold)},
    ),
    Key("o", "fold or unfold all tool output", {"o": _folds(TOOLS)}),
    Key("t", "fold or unfold all thinking", {"t": _folds(THINKING)}),
    Key("I", "show or hide the text that the tool injected", {"I": _folds(INJECTED)}),
    Key("F", "follow the writer, or stop following", {"F": _send(Viewer.toggle_follow)}),
    Key("e", "export the branch to a file (.md, .html, .jsonl, or text)", {"e s": _export}),
    Key("f", "fork at the cursor into a new session", {"f": _fork}),
    Key("Esc", "cancel what is running, or clear the search", {"escape": Screen.cancel}),
    Key("?", "show this help", {"?": Screen.show_help}),
    Key(
        "q Q",
        "go back to the picker, or quit; quit",
        {"q": lambda screen: screen.quit(BACK), "Q": lambda screen: screen.quit(0)},
    ),
)
