"""The bash tool: one command, with its output streamed into the session."""

from __future__ import annotations

import codecs
import os
import re
import select
import subprocess
import time
from contextlib import ExitStack, suppress

from ...context.excerpt import Excerpt
from ...core.errors import InputError
from ..turn import POLL_SECONDS
from .process_group import start_in_group
from .tool import Invocation, Result, Tool, schema

_SECONDS = 120
_MAX_SECONDS = 3600
_LINGER_SECONDS = 0.3
_OUTPUT_BYTES = 1 << 30
_ENTRY_BYTES = 512 * 1024
_ENTRY_SECONDS = 0.2
_PIPE_BYTES = 1 << 20  # the most that a pipe can be made to hold
_PROVIDERS = ("ANTHROPIC_", "OPENAI_")
_CREDENTIALS = ("_KEY", "_TOKEN", "_SECRET", "_HEADERS")
_SHELL_SAFE = re.compile(rb"[\w.,:@%+=/\x80-\xff-]+")


class _Output:
    """Masks what a command prints, and commits it a few times a second."""

    def __init__(self, pipe: int, invocation: Invocation) -> None:
        self.excerpt = Excerpt(invocation.limit)
        self.size = 0
        self._pipe = pipe
        self._poll = select.poll()
        self._poll.register(pipe, select.POLLIN)
        self._invocation = invocation
        self._stream = invocation.turn.conversation.masker.stream()
        self._masked = bytearray()
        self._committed_at = 0.0

    def take(self, seconds: float) -> bool:
        """Read what the pipe holds, waiting up to `seconds` for it. Return False at the end of the output."""
        ready = self._poll.poll(seconds * 1000)
        data = os.read(self._pipe, _PIPE_BYTES) if ready else b""
        self.size += len(data)
        self._masked += self._stream.feed(data) if data else self._stream.idle()
        if len(self._masked) >= _ENTRY_BYTES or time.monotonic() - self._committed_at >= _ENTRY_SECONDS:
            self._commit()
        return bool(data or not ready)

    def finish(self) -> None:
        self.take(0)
        self._masked += self._stream.finish()
        self._commit(final=True)

    def _commit(self, final: bool = False) -> None:
        text, used = codecs.utf_8_decode(self._masked, "surrogateescape", final)
        if text:
            del self._masked[:used]
            entry = self._invocation.turn.record("output", text, durable=False, call=self._invocation.call.id)
            self.excerpt.add(text, entry.ref)
            self._committed_at = time.monotonic()


def _run(invocation: Invocation) -> Result:
    arguments = invocation.arguments()
    seconds = arguments.get("timeout", _SECONDS)
    if not 0 < seconds <= _MAX_SECONDS:
        raise InputError(f"'timeout' is in seconds, above 0 and at most {_MAX_SECONDS}")
    _check_secrets(invocation)
    argv = ["bash", "-c", "--", arguments["command"]]
    with ExitStack() as pipes:
        with start_in_group(argv, invocation.workspace.folder, _environment(invocation)) as process:
            assert process.stdout
            output = _Output(pipes.enter_context(process.stdout).fileno(), invocation)
            problem = _watch(process, output, invocation, seconds)
        output.finish()
    text, status = str(output.excerpt), process.returncode
    if not problem and status:
        problem = f"exit status {status}" if status > 0 else f"ended by signal {-status}"
    if problem:
        return Result(f"{text.rstrip()}\n[{problem}]".lstrip("\n"), True)
    return Result(text)


def _check_secrets(invocation: Invocation) -> None:
    """Refuse a secret that bash would change or run, since the model cannot quote what it cannot see."""
    command = invocation.call.arguments["command"].encode("utf-8", "replace")
    for placeholder, secret in invocation.vault.secrets_in(command).items():
        if placeholder.decode() not in invocation.made_up and not _SHELL_SAFE.fullmatch(secret):
            raise InputError(
                f"not run: {placeholder.decode()} holds characters that bash acts on; "
                "use write or edit, or have the command read the value from where it is kept"
            )


def _environment(invocation: Invocation) -> dict[str, str]:
    """Give the command smith's environment, without the providers' keys."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(_PROVIDERS) and name.endswith(_CREDENTIALS))
    }
    return environment | {"SMITH_SESSION": invocation.turn.conversation.id, "SMITH_DIR": invocation.workspace.store}


def _watch(process: subprocess.Popen[bytes], output: _Output, invocation: Invocation, seconds: float) -> str:
    """Take output until the command is over, or say why it must be ended."""
    deadline = time.monotonic() + seconds
    while process.poll() is None:
        if invocation.turn.cancel.is_set():
            return "stopped by the user"
        if time.monotonic() > deadline:
            return f"timed out after {seconds:g} s"
        if output.size > _OUTPUT_BYTES:
            return f"stopped after {_OUTPUT_BYTES >> 20} MiB of output"
        if not output.take(POLL_SECONDS):
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
    # The tee of `> >(tee log)` outlives bash by a moment. A background job may hold the pipe for ever.
    deadline = time.monotonic() + _LINGER_SECONDS
    while time.monotonic() < deadline and output.take(POLL_SECONDS):
        pass
    return ""


BASH = Tool(
    "bash",
    f"Run a command in a new bash, without input. `timeout` is in seconds (default {_SECONDS}). Background jobs "
    "end with it, unless started like `set -m; server >log 2>&1 &`.",
    schema({"command": "string"}, timeout="number"),
    _run,
)
