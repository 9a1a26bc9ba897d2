"""A command's streams: buffered data on stdout, messages on stderr, and the status that they add up to."""

from __future__ import annotations

import os
import sys

from ..core.errors import SmithError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from subprocess import Popen

_BUFFER = 64 * 1024


class OutputError(SmithError):
    """Stdout cannot be written, so there is no point in going on."""


def write_fully(fd: int, data: bytes | bytearray) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(fd, view) :]
        except BlockingIOError:  # another program left the descriptor non-blocking
            from select import select

            select([], [fd], [])


class Console:
    def __init__(self, name: str) -> None:
        self.name = name
        self.status = 0
        self.is_terminal = os.isatty(1)
        self.colour = self.is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._fd = 1
        self._buffer = bytearray()
        self._pager: Popen[bytes] | None = None

    def write(self, data: bytes) -> None:
        if len(data) >= _BUFFER:
            self.flush()
            self._send(data)
            return
        self._buffer += data
        if len(self._buffer) >= _BUFFER:
            self.flush()

    def write_all(self, pieces: Iterable[bytes]) -> None:
        for piece in pieces:
            self.write(piece)

    def line(self, text: str) -> None:
        self.write(text.encode("utf-8", "backslashreplace") + b"\n")

    def flush(self) -> None:
        data, self._buffer = self._buffer, bytearray()
        self._send(data)

    def _send(self, data: bytes | bytearray) -> None:
        try:
            write_fully(self._fd, data)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputError(f"cannot write the output: {error.strerror}") from None

    def say(self, message: str) -> None:
        """One line on stderr. A message may quote recorded text or a file's name."""
        from ..render.safe import one_line

        try:
            write_fully(2, f"{self.name}: {one_line(message)}\n".encode())
        except OSError:
            pass  # there is nowhere left to complain

    def report(self, error: SmithError) -> None:
        """Say what failed and remember its status, while the command goes on."""
        self.flush()
        self.say(str(error))
        self.status = self.status or error.status

    def end_with_reader(self) -> None:
        """For a command that may wait long between writes: die by SIGPIPE as soon as nobody reads its pipe."""
        import _thread
        import select
        import signal
        import stat

        def watch() -> None:
            if sys.platform == "linux":
                poll = select.poll()
                poll.register(1, 0)  # errors and hang-ups are always reported
                poll.poll()
            else:
                # There, poll reports only what is asked for. This event comes when the pipe's state changes.
                queue = select.kqueue()
                queue.control([select.kevent(1, select.KQ_FILTER_WRITE, select.KQ_EV_ADD | select.KQ_EV_CLEAR)], 0)
                while not any(event.flags & select.KQ_EV_EOF for event in queue.control(None, 1)):
                    pass
            os.kill(os.getpid(), signal.SIGPIPE)

        if stat.S_ISFIFO(os.fstat(1).st_mode):
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            _thread.start_new_thread(watch, ())

    def page(self) -> None:
        """On a terminal, send what follows through $PAGER."""
        if not self.is_terminal:
            return
        import shutil
        import subprocess

        command = os.environ.get("PAGER", "less" if shutil.which("less") else "").strip()
        if command.isalnum() and not shutil.which(command):
            self.say(f"the pager {command} was not found")
        elif command not in ("", "cat"):
            self._pager = subprocess.Popen(
                command, shell=True, stdin=subprocess.PIPE, env={"LESS": "FRX", **os.environ}
            )
            assert self._pager.stdin
            self._fd = self._pager.stdin.fileno()

    def wait_for_pager(self) -> None:
        if self._pager and self._pager.stdin:
            import signal

            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C now belongs to the pager
            self._pager.stdin.close()
            self._pager.wait()
