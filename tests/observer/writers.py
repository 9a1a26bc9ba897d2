"""Writers and the files that they leave, for the tests of those who watch them."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

_SCRIPT = """
import sys
from smithlib import Store
with Store().resume(sys.argv[1]) as session:
    print(flush=True)
    for line in sys.stdin:
        session.append("user", line.strip())
        print(flush=True)
"""


class WriterProcess:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        assert process.stdout.readline()

    def append(self, text):
        self.process.stdin.write(text.encode() + b"\n")
        assert self.process.stdout.readline()


@contextmanager
def writer_process(id):
    """Another process that holds the session until the block ends."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _SCRIPT, id], bufsize=0, **pipes) as process:
        yield WriterProcess(process)


def finished(store, *texts, kind="user"):
    with store.create("demo") as session, session.batch():
        for text in texts:
            session.append(kind, text)
    return session


def torn(store, *texts):
    """A session whose writer died while it wrote one more entry."""
    session = store.create("demo")
    for text in texts:
        session.append("user", text)
    session.append("user", "never finished " * 3000)
    session.abandon()
    with open(session.path, "r+b") as file:
        file.truncate(file.seek(-1000, 2))
    return session


def damage(session, text):
    """Flip a bit in the entry that holds the text."""
    data = bytearray(Path(session.path).read_bytes())
    data[data.index(text.encode())] ^= 1
    with open(session.path, "r+b") as file:
        file.write(data)
