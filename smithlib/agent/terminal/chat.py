"""The interactive prompt and its commands."""

from __future__ import annotations

import re
import signal
from collections.abc import Callable
from itertools import islice

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from ...core.errors import InputError, SmithError, WriteError
from ...core.model import Entry
from ...core.refs import typed_name
from ...masking import Masker
from ...render.cutting import cut
from ...render.safe import harmless
from ...render.text import render_text
from ...storage import Reader
from ..providers import choose_provider
from .display import Streams
from .driver import Driver

_COMMAND = re.compile(r"/([A-Za-z]+)(?:\s+(.*))?", re.DOTALL)  # a prompt may begin with /a/path
_LOOK_BACK = 2000
_RECALLED_BYTES = 10_000
_HELP = """\
/compact [FOCUS]      summarise the older context; the file keeps everything
/fork [NAME]          go on in a copy of this session
/name [NAME]          show or set the session's name
/model [MODEL [URL]]  show or change the model, such as anthropic/NAME
/help                 show this
/quit                 leave; so does Ctrl-D
Enter sends. Alt-Enter, or \\ before Enter, starts a new line.
Up recalls a prompt. Ctrl-C stops a turn.
"""


class Chat:
    def __init__(self, driver: Driver, streams: Streams, base_url: str | None) -> None:
        self._driver = driver
        self._streams = streams
        self._base_url = base_url
        self._commands: dict[str, Callable[[str], int | None]] = {
            "compact": driver.compact,
            "fork": self._fork,
            "name": self._name,
            "model": self._model,
            "help": lambda _: self._print(_HELP.encode()),
            "quit": _quit,
            "exit": _quit,
        }

    def run(self) -> int:
        editor, endings = self._editor(), list[int]()

        def leave() -> None:
            if endings and editor.app.future and not editor.app.future.done():
                editor.app.exit(exception=EOFError)

        def on_signal(number: int, _: object) -> None:
            """Ask the editor to leave. An exception raised here could land anywhere in its event loop."""
            endings.append(128 + number)
            if (loop := editor.app.loop) and not loop.is_closed():
                loop.call_soon_threadsafe(leave)

        for number in signal.SIGTERM, signal.SIGHUP:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, on_signal)
        for reply in _latest(self._driver.session.masked_reader, "assistant", 1):
            self._print(b"".join(render_text(cut(reply, _RECALLED_BYTES), colour=self._streams.colour)))
        self._streams.say(f"{self._model_name()}; /help lists the commands")
        while True:
            try:
                status = self._handle(editor.prompt(pre_run=leave).strip()) or 0
            except KeyboardInterrupt:
                continue
            except EOFError:
                self._streams.say(f"to go on: smith-run --resume {self._driver.session.id}")
                return endings[0] if endings else 0
            except WriteError:
                raise
            except SmithError as error:
                self._driver.display.say(str(error))
                continue
            if status in (128 + signal.SIGTERM, 128 + signal.SIGHUP):
                return status

    def _editor(self) -> PromptSession[str]:
        """Make the line editor. It recalls the session's prompts, since a history file would hold secrets."""
        prompts = _latest(self._driver.session.masked_reader, "user", 100)
        return PromptSession(
            "> ",
            multiline=True,
            prompt_continuation="  ",
            key_bindings=_keys(),
            history=InMemoryHistory([harmless(entry.text) for entry in prompts if entry.size <= _RECALLED_BYTES]),
            completer=WordCompleter([f"/{name}" for name in self._commands], sentence=True),
            complete_while_typing=False,
            reserve_space_for_menu=0,
        )

    def _handle(self, line: str) -> int | None:
        if not (match := _COMMAND.fullmatch(line)):
            return self._driver.prompt(line) if line else None
        if (command := self._commands.get(match[1].lower())) is None:
            raise InputError(f"there is no command /{match[1]}; /help lists them")
        return command(match[2] or "")

    def _print(self, data: bytes) -> None:
        self._streams.write(data)
        self._streams.flush()

    def _fork(self, name: str) -> None:
        driver, original = self._driver, self._driver.session
        copy = driver.store.fork(original.path, name=typed_name(name) or None)
        driver.session = driver.store.resume(copy, masker=Masker(vault=driver.vault))
        original.close()
        self._streams.say(f"session {copy}, a fork of {original.id}")

    def _name(self, name: str) -> None:
        session = self._driver.session
        if name:
            session.rename(typed_name(name))
        current = session.reader.summary.name
        self._streams.say(f"session {session.id} " + (f"is named {current}" if current else "has no name"))

    def _model(self, words: str) -> None:
        """Show or change the model. Another model of the same provider keeps the server."""
        if words:
            model, _, url = words.partition(" ")
            same_provider = model.lower().startswith(self._driver.provider.name)
            base_url = url.strip() or (self._base_url if same_provider else None)
            self._driver.provider, self._base_url = choose_provider(model, base_url), base_url
        self._streams.say(self._model_name())

    def _model_name(self) -> str:
        return f"model {self._driver.provider.name}/{self._driver.provider.model}"


def _quit(_: str) -> None:
    raise EOFError


def _latest(reader: Reader, kind: str, count: int) -> list[Entry]:
    numbers = (n for n in islice(reader.ancestors(reader.leaf), _LOOK_BACK) if reader.link(n)[1] == kind)
    return list(reader.read(sorted(islice(numbers, count))))


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.char_before_cursor == "\\":
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys
