"""JSON-RPC 2.0 without I/O: lines in, calls out, and the bytes of answers, errors and notifications."""

from __future__ import annotations

import json
from collections.abc import Callable
from math import isfinite
from threading import Lock
from typing import Any, NoReturn

from ..core.errors import BusyError, DamageError, InputError, NotFoundError, SmithError, WriteError
from ..render.jsonline import dumps
from ..residency import ClosedError, PayloadError, UnsavedError

MESSAGE_BYTES = 64 << 20
BATCH_CALLS = 10_000

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INTERNAL_ERROR = -32700, -32600, -32601, -32603
MODEL_FAILED = -32007
_CODES: dict[type, int] = {
    InputError: -32602,
    SmithError: -32000,
    NotFoundError: -32001,
    BusyError: -32002,
    ClosedError: -32003,
    WriteError: -32004,
    UnsavedError: -32005,
    DamageError: -32006,
    PayloadError: -32006,
    OSError: -32000,
}


class RpcError(SmithError):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


# Not orjson, which refuses the lone surrogates that a transcript may hold and rounds large integers.
_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode


def parse(line: bytes | None) -> Any:
    """A request, or a batch of them. None stands for a line that was too long to keep."""
    if line is None:
        raise RpcError(INVALID_REQUEST, f"a message is larger than the limit of {MESSAGE_BYTES >> 20} MiB")
    try:
        message = _decode(line.decode())
    except ValueError as error:
        raise RpcError(PARSE_ERROR, f"not JSON: {error}") from None
    except RecursionError:
        raise RpcError(PARSE_ERROR, "the message is nested too deeply") from None
    if isinstance(message, list) and not 0 < len(message) <= BATCH_CALLS:
        raise RpcError(INVALID_REQUEST, f"a batch holds from 1 to {BATCH_CALLS} requests")
    return message


class Batch:
    """Collects answers from any thread, and sends them as one array after the last."""

    def __init__(self, calls: int, send: Callable[[bytes], None]) -> None:
        self._left = calls
        self._send = send
        self._answers: list[bytes] = []
        self._lock = Lock()
        self.size = 0

    def add(self, answer: bytes) -> None:
        with self._lock:
            if answer:
                self._answers.append(answer)
            self.size += len(answer)
            self._left -= 1
            is_last = not self._left
        if is_last and self._answers:
            self._send(b"[%b]" % b",".join(self._answers))


class Call:
    """One request. It is answered exactly once; for a notification the answer is empty."""

    __slots__ = ("_deliver", "_id", "_request")

    def __init__(self, request: Any, deliver: Callable[[bytes], None]) -> None:
        self._request = request
        self._deliver = deliver
        self._id: bytes | None = b"null"

    def read(self) -> tuple[str, dict[str, Any]]:
        """The method and its parameters."""
        request = self._request
        self._request = None
        if not isinstance(request, dict):
            raise RpcError(INVALID_REQUEST, "a request must be an object")
        id = request.get("id")
        if not (id is None or type(id) in (str, int) or (type(id) is float and isfinite(id))):
            raise RpcError(INVALID_REQUEST, "an id must be a string or a number")
        self._id = b"%d" % id if type(id) is int else dumps(id)
        if request.get("jsonrpc") != "2.0" or not isinstance(request.get("method"), str):
            raise RpcError(INVALID_REQUEST, 'a request needs "jsonrpc": "2.0" and a string "method"')
        params = request.get("params")
        if not isinstance(params, dict | list | None):
            raise RpcError(INVALID_REQUEST, "params must be an object")
        if "id" not in request:
            self._id = None
        if params and not isinstance(params, dict):
            raise InputError("parameters go by name, in an object")
        return request["method"], params if isinstance(params, dict) else {}

    def succeed(self, result: Any) -> None:
        """Answer with a result. Bytes are taken to be JSON already."""
        self._answer(b"result", result if isinstance(result, bytes) else dumps(result))

    def fail(self, error: Exception, **data: Any) -> None:
        code = next((_CODES[kind] for kind in type(error).__mro__ if kind in _CODES), INTERNAL_ERROR)
        code = error.code if isinstance(error, RpcError) else code
        message = f"internal error: {type(error).__name__}: {error}" if code == INTERNAL_ERROR else str(error)
        if isinstance(error, BusyError) and error.pid:
            data["pid"] = error.pid
        self._answer(b"error", dumps({"code": code, "message": message[:1000], **({"data": data} if data else {})}))

    def _answer(self, member: bytes, value: bytes) -> None:
        self._deliver(b'{"jsonrpc":"2.0","id":%b,"%b":%b}' % (self._id, member, value) if self._id else b"")


def notification(method: str, params: bytes) -> bytes:
    return b'{"jsonrpc":"2.0","method":"%b","params":%b}' % (method.encode(), params)
