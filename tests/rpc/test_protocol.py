"""Framing, batches, errors and flow control."""

import json
import os
import select
import signal

import pytest

from smithlib import Store
from smithlib.residency import Residency
from smithlib.rpc.server import Server
from smithlib.rpc.turns import AgentOptions
from tests.residency.disks import MoodyDisk
from tests.rpc.client import lines, request

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'
BAD_LINES = [
    (b"{nonsense", -32700),
    (b'"\xff"', -32700),
    (b'{"jsonrpc":"2.0","id":NaN,"method":"ping"}', -32700),
    (b"[" * 200_000, -32700),
    (b"9" * 100_000, -32700),
    (b"[]", -32600),
    (b"[" + b"1," * 10_000 + b"1]", -32600),
    (b"7", -32600),
    (b'{"id":1,"method":"ping"}', -32600),
    (b'{"jsonrpc":"2.0","method":1}', -32600),
    (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600),
    (b'{"jsonrpc":"2.0","id":1e999,"method":"ping"}', -32600),
    (b'{"jsonrpc":"2.0","id":1,"method":"ping","params":3}', -32600),
    (b'{"jsonrpc":"2.0","id":1,"method":"table"}', -32601),
    (b'{"jsonrpc":"2.0","id":1,"method":"session.close","params":["x"]}', -32602),
    (b'"' + b"x" * (65 << 20) + b'"', -32600),
]


class InProcess:
    """A server on a disk that can be watched and failed."""

    def __init__(self, store):
        self.disk, self.output = MoodyDisk(), []
        self.sessions = Residency(Store(store.path, disk=self.disk), flush_seconds=None)
        self.server = Server(self.sessions, self.output.append, AgentOptions())

    def exchange(self, *messages):
        self.output.clear()
        self.server.feed(lines(*messages))
        return [json.loads(line) for line in b"".join(self.output).splitlines()]


def test_each_bad_line_gets_its_error_and_the_server_goes_on(serve):
    client = serve()
    for line, code in BAD_LINES:
        client.write(line + b"\n")
        assert client.read()["error"]["code"] == code, line[:60]
        assert client.call("ping") == "pong"
    client.finish()


def test_bad_parameters_are_refused_and_change_nothing(serve):
    client = serve()
    good = {"session": client.create(), "kind": "user", "blocks": "text"}
    deep = json.loads("[" * 300 + "]" * 300)
    changes = [{"kind": "poem"}, {"blocks": [{"type": "song"}]}, {"blocks": [3]}, {"blocks": 3}, {"kee": "k"}]
    changes += [{"parent": 5}, {"parent": -1}, {"parent": True}, {"meta": {"deep": deep}}, {"session": None}]
    assert {client.code("session.append", **good | change) for change in changes} == {-32602}
    assert client.code("session.append", session=good["session"]) == -32602
    assert client.code("session.create", guards={"tools": {"bash": "never"}}) == -32602
    assert client.call("session.entries", session=good["session"]) == {"entries": [], "next": None}


def test_lines_may_have_a_bom_crlf_blanks_and_no_last_newline(sh):
    done = sh("smith-run --rpc", input=b"\xef\xbb\xbf" + PING + b"\r\n\r\n  \n" + PING)
    assert done.stdout == '{"jsonrpc":"2.0","id":1,"result":"pong"}\n' * 2


def test_a_message_may_arrive_a_byte_at_a_time(store):
    peer = InProcess(store)
    for byte in PING + b"\n":
        assert not peer.output
        peer.server.feed(bytes([byte]))
    assert json.loads(b"".join(peer.output))["result"] == "pong"


def test_a_batch_gets_one_array_and_notifications_get_nothing(store):
    peer, quiet = InProcess(store), {"jsonrpc": "2.0", "method": "session.create"}
    assert peer.exchange(quiet, [quiet, quiet], {"jsonrpc": "2.0", "method": "unknown"}) == []
    (answers,) = peer.exchange([request("a", "ping"), quiet, 5, request(None, "ping"), request(2**70, "nope")])
    assert [(answer["id"], "result" in answer) for answer in answers] == [
        ("a", True),
        (None, False),
        (None, True),
        (2**70, False),
    ]
    assert len(store.list()) == 4
    peer.sessions.close()


@pytest.mark.parametrize("as_batch", [False, True])
def test_pipelined_appends_share_a_sync(store, as_batch):
    peer = InProcess(store)
    ids = [peer.sessions.create(), peer.sessions.create()]
    calls = [request(n, "session.append", session=ids[n % 2], kind="user", blocks="x") for n in range(200)]
    peer.disk.syncs = 0
    answers = peer.exchange(calls)[0] if as_batch else peer.exchange(*calls)
    assert [answer["result"]["ref"] for answer in answers] == [f"{ids[n % 2]}:{n // 2 + 1}" for n in range(200)]
    assert peer.disk.syncs == 2
    assert [store.info(id).entries for id in ids] == [100, 100]
    peer.sessions.close()


def test_an_append_is_neither_confirmed_nor_shown_until_it_is_durable(store):
    peer = InProcess(store)
    id = peer.sessions.create()
    peer.exchange(request(1, "session.resume", session=id, consumer="editor"))
    append = request(2, "session.append", session=id, kind="user", blocks="x", key="k")
    peer.disk.full = True
    failed, listed = peer.exchange(append, request(3, "session.entries", session=id))
    assert (failed["error"]["code"], failed["error"]["data"]) == (-32005, {"ref": f"{id}:1"})
    assert listed["result"]["entries"] == []
    peer.disk.full = False
    answer, notified = peer.exchange(append)
    assert answer["result"]["ref"] == notified["params"]["ref"] == f"{id}:1"
    assert store.info(id).entries == 1
    peer.sessions.close()


def test_a_client_that_does_not_read_stops_the_server_and_loses_nothing(serve):
    client = serve()
    client.call("ping")
    fd, sent, chunk = client.process.stdin.fileno(), 0, (PING + b"\n") * 90  # under PIPE_BUF, so never cut
    while select.select([], [fd], [], 0.5)[1]:
        os.write(fd, chunk)
        sent += 90
        assert sent < 100_000
    client.process.stdin.close()
    assert client.process.stdout.read().count(b"pong") == sent


def test_a_closed_output_ends_the_server_with_its_sessions_closed(serve, store):
    client = serve()
    id = client.create()
    client.process.stdout.close()
    client.start("ping")
    assert client.process.wait(60) == -signal.SIGPIPE
    assert store.info(id).state == "idle"
