"""smith-run --rpc through its pipes, beside a bare write and sync and beside an echoing process."""

from __future__ import annotations

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path
from threading import Thread
from typing import Any

from ..harness import BIN, Bench, duration

_TEXT = "The build fails in parser.py because the header is read before its length is checked. " * 3


def _request(method: str, **params: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def _line(message: Any) -> bytes:
    return json.dumps(message).encode() + b"\n"


class _Peer:
    def __init__(self, *argv: str | Path) -> None:
        self.process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pipesize=1 << 16)

    def exchange(self, line: bytes) -> bytes:
        self._send(line)
        return self._answer()

    def pipeline(self, lines: list[bytes]) -> list[bytes]:
        sender = Thread(target=self._send, args=(b"".join(lines),))
        sender.start()
        answers = [self._answer() for _ in lines]
        sender.join()
        return answers

    def _send(self, data: bytes) -> None:
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def _answer(self) -> bytes:
        answer = self.process.stdout.readline()
        if not answer or b'"error":{' in answer:
            raise SystemExit(f"bench: the server answered {answer[:300]!r}")
        return answer


def run(bench: Bench) -> None:
    store = bench.scratch / "rpc"
    shutil.rmtree(store, ignore_errors=True)
    server, echo = _Peer(BIN / "smith-run", "--rpc", "--dir", store), _Peer("cat")
    with server.process, echo.process:
        _pings(bench, server, echo)
        _appends(bench, server, bench.scratch / "rpc-bare")
        _churn(bench, server)


def _each(bench: Bench, count: int, *works: Any) -> list[float]:
    repeated = [lambda work=work: [work() for _ in range(count)] for work in works]
    return [seconds / count for seconds in bench.seconds(*repeated)]


def _pings(bench: Bench, server: _Peer, echo: _Peer) -> None:
    for work, line in (("ping", _line(_request("ping"))), ("128 batched pings", _line([_request("ping")] * 128))):
        ours, floor = _each(bench, 200, *(lambda peer=peer, line=line: peer.exchange(line) for peer in (server, echo)))
        bench.within(f"RPC: {work}", ours, "echo by cat", floor)


def _create(server: _Peer, count: int) -> list[str]:
    return [
        json.loads(line)["result"]["session"] for line in server.pipeline([_line(_request("session.create"))] * count)
    ]


def _append(session: str, **more: str) -> bytes:
    return _line(
        _request("session.append", session=session, kind="user", blocks=[{"type": "text", "text": _TEXT}], **more)
    )


def _appends(bench: Bench, server: _Peer, bare_path: Path) -> None:
    (session,), keys = _create(server, 1), map(str, itertools.count())
    line = _append(session)
    with bare_path.open("wb", buffering=0) as bare:
        single, keyed, floor = _each(
            bench,
            200,
            lambda: server.exchange(line),
            lambda: server.exchange(_append(session, key=next(keys))),
            lambda: (bare.write(line), os.fdatasync(bare.fileno())),
        )
    bench.within("RPC: one durable append", single, "write and fdatasync", floor)
    bench.within("RPC: one durable append with a key", keyed, "write and fdatasync", floor)
    (piped,) = bench.seconds(lambda: server.pipeline([line] * 2000))
    bench.faster("RPC: pipelined durable appends, each", piped / 2000, "one at a time", single)
    page = _line(_request("session.entries", session=session, limit=50, **{"from": 14_000 * bench.runs // 7}))
    bench.add("RPC: read 50 entries", duration(*_each(bench, 100, lambda: server.exchange(page))), "", "")


def _churn(bench: Bench, server: _Peer) -> None:
    lines = [_append(session) for session in _create(server, 2000)]
    (seconds,) = bench.seconds(lambda: server.pipeline(lines), runs=2)
    bench.add("RPC: append to a Cold session, of 2,000", duration(seconds / len(lines)), "", "")
