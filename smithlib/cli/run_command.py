"""smith-run -- COMMAND: record it."""

from __future__ import annotations

import shlex
import signal

from ..core.errors import InputError, SmithError
from ..core.model import Ref
from ..recorder.child import STDERR, Wiring, check_runnable, spawn
from ..recorder.recording import Recording
from ..recorder.relay import Relay, caught_signals
from ..render.jsonline import render_json
from ..store.api import Store
from ..store.session import Session
from .console import Console, OutputError, write_fully
from .flags import Arguments
from .run_session import current_folder, open_session, ref_to_resume
from .runner import OWN_FAILURE, die_by


def execute(store: Store, arguments: Arguments, console: Console) -> int:
    argv = arguments.rest
    if not argv or arguments.operands:
        raise InputError("give the command, and nothing but options before it: smith-run [OPTION...] -- COMMAND")
    check_runnable(argv[0])
    folder = current_folder()
    with open_session(store, ref_to_resume(store, arguments, console), arguments, console) as session:
        return _record(session, argv, folder, arguments, console)


def _record(session: Session, argv: list[str], folder: str, arguments: Arguments, console: Console) -> int:
    printer = _Printer(session, console, arguments.json)
    line = shlex.join(argv)
    with session.batch():
        if not session.reader.summary.title:
            session.describe(title=session.masker.text(line)[:200])
        started = session.append("event", f"$ {line}", meta={"command": argv[0], "cwd": folder})
    printer.entry(started)
    recording = Recording(session, printer.entry, console.say)
    on_screen = console.is_terminal and not arguments.json
    wiring = Wiring(pty=on_screen or arguments.pty, on_screen=on_screen, stdin=not arguments.no_stdin)
    with caught_signals() as signals:
        try:
            relay = Relay(spawn(argv, session.id, wiring), wiring, recording, printer.output)
        except SmithError as error:
            recording.event(str(error), status=error.status)
            raise
        status = relay.run(signals)
    recording.event(f"exit status {status}", status=status)
    if printer.failure:
        raise printer.failure
    if relay.ended_by_ctrl_c and not recording.failed:
        session.close()
        die_by(signal.SIGINT)  # or else a shell's loop would go on
    return OWN_FAILURE if recording.failed else status


class _Printer:
    """Passes on the command's output, or with --json its entries. It remembers the first failure of stdout."""

    def __init__(self, session: Session, console: Console, as_json: bool) -> None:
        self._session = session
        self._console = console
        self._as_json = as_json
        self.failure: Exception | None = None

    def entry(self, ref: Ref) -> None:
        if self._as_json and ref.entry:
            self._print(b"".join(render_json(self._session.masked_reader.entry(ref.entry))))

    def output(self, stream: int, data: bytes) -> bool:
        """Return whether the stream can take more."""
        if self._as_json:
            return self.failure is None
        if stream != STDERR:
            self._print(data)
            return self.failure is None
        try:
            write_fully(STDERR, data)
        except OSError:
            return False
        return True

    def _print(self, data: bytes) -> None:
        if self.failure is None:
            try:
                self._console.write(data)
                self._console.flush()
            except (BrokenPipeError, OutputError) as error:
                self.failure = error
