"""smith-run -- COMMAND: record it."""

from __future__ import annotations

import os
import shlex
import signal
from contextlib import nullcontext

from ..core.errors import InputError, SmithError
from ..core.model import Ref
from ..recorder import child, relay
from ..recorder.recording import Recording
from ..render.jsonline import render_json
from ..store.api import Store
from ..store.session import Session
from .console import Console, OutputError
from .flags import Arguments
from .run_session import current_folder, open_session
from .runner import OWN_FAILURE, die_by


def execute(store: Store, arguments: Arguments, console: Console) -> int:
    argv = arguments.rest
    if not argv or arguments.operands:
        raise InputError("give the command, and nothing but options before it: smith-run [OPTION...] -- COMMAND")
    child.check_runnable(argv[0])
    folder = current_folder()
    with open_session(store, arguments, console) as session:
        return _record(session, argv, folder, arguments, console)


def _record(session: Session, argv: list[str], folder: str, arguments: Arguments, console: Console) -> int:
    failures: list[Exception] = []

    def show(data: bytes) -> None:
        """Once stdout fails the command is told so, as it would be if it wrote there itself."""
        if failures:
            return
        try:
            console.write(data)
            console.flush()
        except (BrokenPipeError, OutputError) as error:
            failures.append(error)

    def show_entry(ref: Ref) -> None:
        if arguments.json and ref.entry:
            show(b"".join(render_json(session.reader.entry(ref.entry))))

    def show_output(data: bytes) -> None:
        if not arguments.json:
            show(data)
        if failures:
            link.signal(signal.SIGPIPE)
            link.signal(signal.SIGHUP)

    line = shlex.join(argv)
    with session.batch():
        if not session.reader.summary.title:
            session.describe(title=session.masker.text(line)[:200])
        started = session.append("event", f"$ {line}", meta={"command": argv[0], "cwd": folder})
    show_entry(started)
    recording = Recording(session, show_entry, console.say)
    keyboard = not arguments.no_stdin and relay.owns_keyboard()
    stdin = None if keyboard else os.open(os.devnull, os.O_RDONLY) if arguments.no_stdin or os.isatty(0) else 0
    passes_as_is = console.is_terminal and not arguments.json
    with relay.caught_signals() as signals:
        try:
            link = relay.Relay(child.spawn(argv, session.id, stdin, passes_as_is), recording, show_output)
        except SmithError as error:
            recording.event(str(error), status=error.status)
            raise
        while True:
            with relay.raw_keyboard(keep_output_processing=not passes_as_is) if keyboard else nullcontext():
                if (status := link.run(signals, keyboard)) is not None:
                    break
            link.suspend()
            keyboard = relay.owns_keyboard()
    recording.finish()
    recording.event(f"exit status {status}", status=status)
    if failures:
        raise failures[0]
    if keyboard and link.was_interrupted and not recording.failed:
        session.close()
        die_by(signal.SIGINT)  # or else a shell's loop would go on
    return OWN_FAILURE if recording.failed else status
