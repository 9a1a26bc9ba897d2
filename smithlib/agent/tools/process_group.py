"""A command in a process group of its own, which ends with its call, or with smith however that dies."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, STDOUT, Popen

_GRACE_SECONDS = 1
_POLL_SECONDS = 0.01
# Its input ends only when smith does.
_WATCHDOG = f"read group || exit; read _; kill -s TERM -- -$group && sleep {_GRACE_SECONDS} && kill -s KILL -- -$group"


@contextmanager
def start_in_group(argv: Sequence[str], folder: str, environment: dict[str, str]) -> Iterator[Popen[bytes]]:
    """Run a command with no input, terminal or open file. The caller closes its output pipe, which outlasts it."""
    with _watchdog() as lifeline:
        process = Popen(
            argv, cwd=folder, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, start_new_session=True
        )
        try:
            os.write(lifeline, b"%d\n" % process.pid)
            yield process
        finally:
            _end_group(process)
            process.wait()


@contextmanager
def _watchdog() -> Iterator[int]:
    """Start a process that ends the group if smith dies. It has a session of its own, to outlive both."""
    argv, environment = ["/bin/sh", "-c", _WATCHDOG], {"PATH": os.environ.get("PATH", os.defpath)}
    with Popen(argv, env=environment, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True) as watchdog:
        assert watchdog.stdin
        try:
            yield watchdog.stdin.fileno()
        finally:
            watchdog.kill()


def _end_group(process: Popen[bytes]) -> None:
    """SIGTERM lets its processes clean up, and SIGKILL ends those that are left after the grace."""
    deadline = time.monotonic() + _GRACE_SECONDS
    with suppress(ProcessLookupError, PermissionError):  # the group is empty
        os.killpg(process.pid, signal.SIGTERM)
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            process.poll()
            os.killpg(process.pid, 0)
        os.killpg(process.pid, signal.SIGKILL)
