"""Files whose checksums are all valid and whose contents are not, and everything that reads one."""

from unittest import mock

from smithlib import Image, SmithError, Store, Text, Thinking, ToolCall, ToolResult
from smithlib.render.jsonline import render_json
from smithlib.render.text import render_text
from smithlib.render.tree import render_tree
from smithlib.storage import SourceBatch, pages, records
from smithlib.storage.appender import Appender
from smithlib.storage.log import Log
from smithlib.store.filters import Filter
from tests.storage.simdisk import SimulatedDisk

PATH = "/store/s.smith"
SALT = 0x5EED


def create_with_salt(store, id):
    with mock.patch("os.urandom", lambda size: SALT.to_bytes(size)):
        return store.create(id=id, name="name", created=0, cwd="/project")


def healthy_records():
    store = Store("/store", disk=SimulatedDisk())
    for opener in lambda: create_with_salt(store, "s"), lambda: store.resume("s"):
        with opener() as session:
            with session.batch():
                session.writer.source.version().add(SourceBatch(b'{"line": 1}\n'))
                session.writer.set_cursor({"offset": 3})
            session.append("system", "prompt", time=1)
            session.append("user", [Text("héllo"), Image("image/png", b"png")], key=str(session.count), time=2)
            call = ToolCall("c", "edit", {"path": "a.py", "n": [1, {"k": "v"}], "big": 2**70})
            session.append(
                "assistant", [Thinking("hm", "sig"), call], meta={"model": "m", "usage": {"input": 1}}, time=3
            )
            session.append("tool", ToolResult("c", "\x1b[1mhello", True), time=4)
            session.append("output", "hel", time=5)
            session.append("output", "lo\n", time=6)
            session.append("compaction", "summary", meta={"first_kept": 2}, time=7)
            session.set_attributes(owner="me")
    with store.open("s") as reader:
        return [(type, body) for _, _, type, body in reader.log.walk(0, reader.log.size)]


def store_of(typed_bodies):
    disk = SimulatedDisk({PATH: b""})
    log = Log(disk, disk.open(PATH), PATH, "s")
    log.session, log.salt = b"s".ljust(pages.ID_BYTES, b"\0"), SALT
    appender = Appender(log, 0, 0)
    for type, body in typed_bodies:
        appender.add(type, body)
    appender.flush()
    return Store("/store", disk=disk)


def exercise(store):
    """Only a SmithError may come out of any operation."""

    def ignore(_):
        pass

    def opened():
        return store.open("s", on_damage=ignore)

    def append():
        with store.resume("s") as session:
            session.append("user", [Text("x"), Image("image/png", b"png")], key="1")
            session.writer.transaction.checkpoint()

    operations = [
        lambda: [info.to_json() for info in store.list(on_error=ignore)],
        lambda: store.list(where=Filter(touched="a.py", since=2, until=3), on_error=ignore),
        lambda: [
            (entry.text, entry.tool_names, *render_json(entry), *render_text(entry)) for entry in opened().entries()
        ],
        lambda: (list(opened().branch()), opened().tail(3), list(opened().effective())),
        lambda: list(render_tree(opened(), False)),
        lambda: (opened().attributes, opened().cursor, opened().lookup("retry", "1"), list(opened().source())),
        lambda: list(store.grep("hel+o", on_error=ignore)),
        lambda: list(store.grep("hello", tool="edit", on_error=ignore)),
        lambda: store.verify(deep=True, secrets=["hello"], on_error=ignore),
        lambda: store.fork("s"),
        lambda: store.salvage("s"),
        append,
        lambda: store.scrub("s", ["hello"]),
    ]
    for operation in operations:
        try:
            operation()
        except SmithError:
            pass


def overwritten(typed_bodies, index, at, patch):
    type, body = typed_bodies[index]
    at %= max(len(body), 1)
    changed = (body[:at] + patch + body[at + len(patch) :])[: len(body)]
    return [*typed_bodies[:index], (type, changed), *typed_bodies[index + 1 :]]


KNOWN_TYPES = [*range(records.COMMIT, records.LAST_ESSENTIAL + 1), *range(records.CHECKPOINT, records.PADDING + 1)]
