"""A real process on a real pseudo-terminal, with its screen kept by an emulator."""

import os
import time

import pexpect
import pyte

PATIENCE = 60  # seconds; only a failing test waits this long

UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")
ENTER, TAB, ESCAPE, BACKSPACE, CTRL_C, CTRL_D = "\r", "\t", "\x1b", "\x7f", "\x03", "\x04"


class Terminal:
    """Use it in a `with`, which ends the process. `output` is every byte that the process has written."""

    def __init__(self, *argv, rows=24, columns=80, env=None, cwd=None):
        self.screen = pyte.Screen(columns, rows)
        self.output = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self.process = pexpect.spawn(
            str(argv[0]),
            [str(word) for word in argv[1:]],
            env={**os.environ, "TERM": "xterm-256color", **(env or {})},
            cwd=cwd,
            dimensions=(rows, columns),
            use_poll=True,
        )
        self.process.delaybeforesend = None
        self.process.ptyproc.delayafterclose = 0.01
        self.screen.write_process_input = self.send  # answers when the program asks where the cursor is
        self.pid = self.process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.close(force=True)

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display]

    @property
    def text(self):
        return "\n".join(self.lines)

    def send(self, keys):
        self.process.send(keys)

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        self.process.setwinsize(rows, columns)

    def wait_for(self, *texts, gone=()):
        """Until the screen shows all of `texts` and none of `gone`."""

        def shown():
            screen = self.text
            return all(text in screen for text in texts) and not any(text in screen for text in gone)

        self.wait_until(shown, f"{texts} without {gone}" if gone else str(texts))

    def wait_until(self, condition, what="the condition"):
        """`condition` is asked again whenever the process has written something."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self._read(deadline, what), f"the process ended before {what}:\n{self.text}"

    def wait_for_exit(self):
        """The exit status, or minus the signal that ended the process."""
        deadline = time.monotonic() + PATIENCE
        while self._read(deadline, "the exit"):
            pass
        self.process.wait()
        return self.process.exitstatus if self.process.signalstatus is None else -self.process.signalstatus

    def _read(self, deadline, what):
        try:
            data = self.process.read_nonblocking(1 << 16, max(deadline - time.monotonic(), 0))
        except pexpect.EOF:
            return False
        except pexpect.TIMEOUT:
            raise AssertionError(f"timed out waiting for {what}:\n{self.text}") from None
        assert time.monotonic() < deadline, f"timed out waiting for {what}:\n{self.text}"
        self.output += data
        self._stream.feed(data)
        return True
