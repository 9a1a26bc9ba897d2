"""Canonical CBOR for arbitrary structured values, with cbor2's sharp edges closed off."""

from __future__ import annotations

import cbor2

from .. import limits
from ..errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LIFTED = 6  # the length of a string that lies in the entry's text
_SURROGATES = 7  # the bytes of a string that is not valid Unicode
_INFINITY = float("inf")


def encode(value: Any, lift: Callable[[str], int] | None = None, *, binary: bool = False) -> bytes:
    """Encode a JSON value; with `binary` it may hold bytes too.

    `lift` takes each string value out, in encoded order, and returns its length.
    """

    def prepare(item: Any, depth: int) -> Any:
        if isinstance(item, str):
            return cbor2.CBORTag(_LIFTED, lift(item)) if lift else item if item.isascii() else _string(item)
        if item is None or isinstance(item, int) or (binary and isinstance(item, bytes)):
            return item
        if isinstance(item, float) and -_INFINITY < item < _INFINITY:
            return item
        if depth == limits.NESTING:
            raise InputError(f"a value is nested deeper than the limit of {limits.NESTING} levels")
        if isinstance(item, dict):
            keys = sorted(item, key=_key_order) if lift else item
            return {
                key if type(key) is str and key.isascii() else _string(key): prepare(item[key], depth + 1)
                for key in keys
            }
        if isinstance(item, list | tuple):
            return [prepare(element, depth + 1) for element in item]
        shown = repr(item) if isinstance(item, float) else f"a {type(item).__name__}"
        raise InputError(f"{shown} is not a JSON value")

    data = cbor2.dumps(prepare(value, 0), canonical=True)
    if len(data) > limits.STRUCTURE_BYTES:
        raise InputError(f"a structured value is larger than the limit of {limits.STRUCTURE_BYTES >> 20} MiB")
    return data


def _string(text: Any) -> Any:
    if not isinstance(text, str):
        raise InputError(f"an object's keys must be strings, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError:
        return cbor2.CBORTag(_SURROGATES, text.encode("utf-8", "surrogatepass"))
    return text


def _key_order(key: Any) -> tuple[int, bytes]:
    is_short = type(key) is str and len(key) < 24 and key.isascii()
    encoded = b"%c%b" % (0x60 + len(key), key.encode()) if is_short else cbor2.dumps(_string(key))
    return len(encoded), encoded


class _Tags(dict[int, "Callable[[Any, bool], Any]"]):
    """Left alone, cbor2 would turn other tags into dates, patterns and shared references."""

    def __missing__(self, tag: int) -> Callable[[Any, bool], Any]:
        raise ValueError(f"unexpected CBOR tag {tag}")


_TAGS = _Tags(
    {
        2: lambda data, _: int.from_bytes(data),
        3: lambda data, _: -1 - int.from_bytes(data),
        _SURROGATES: lambda data, _: data.decode("utf-8", "surrogatepass"),
    }
)


def decode(data: bytes, lifted: Callable[[int, bool], str] | None = None) -> Any:
    """Raises ValueError on a malformed payload. `lifted` returns the next string, given its length."""
    tags = _TAGS
    if lifted:
        tags = _Tags(_TAGS)
        tags[_LIFTED] = lifted
    try:
        return cbor2.loads(
            data,
            semantic_decoders=tags,
            max_depth=limits.NESTING + 2,
            allow_indefinite=False,
            strict_hashable_types=True,
        )
    except (cbor2.CBORError, TypeError, AttributeError) as error:
        raise ValueError(str(error)) from None
