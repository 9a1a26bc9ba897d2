"""Canonical CBOR for arbitrary structured values, with cbor2's sharp edges closed off."""

from collections.abc import Callable
from typing import Any

import cbor2

from ..core import limits
from ..core.errors import InputError

_LIFTED = 6  # the length of a string that lies in the entry's text
_SURROGATES = 7  # the bytes of a string that is not valid Unicode
_INFINITY = float("inf")
# The last release with wheels for Intel Macs. It decodes the standard tags itself, which smith never writes.
_IS_CBOR2_5 = not hasattr(cbor2, "shareable_decoder")


def encode_value(value: Any, lift: Callable[[str], int] | None = None, *, binary: bool = False) -> bytes:
    """Encode a JSON value; with `binary` it may hold bytes too.

    `lift` takes each string value out, in encoded order, and returns its length.
    """
    # cbor2's own canonical mode takes seven times as long, so keys come sorted and only floats go through it.
    data = cbor2.dumps(_prepared(value, lift, binary, 0), default=_write_float)
    if len(data) > limits.STRUCTURE_BYTES:
        raise InputError(f"a structured value is larger than the limit of {limits.STRUCTURE_BYTES >> 20} MiB")
    return data


def _prepared(item: Any, lift: Callable[[str], int] | None, binary: bool, depth: int) -> Any:
    if isinstance(item, str):
        return cbor2.CBORTag(_LIFTED, lift(item)) if lift else item if item.isascii() else _string(item)
    if isinstance(item, dict) and depth < limits.NESTING:
        prepared = {}
        plain = _is_ascii(item)
        for key in sorted(sorted(item), key=len) if plain else sorted(item, key=_key_order):
            value = item[key]
            prepared[key if plain else _string(key)] = (
                value if type(value) is int else _prepared(value, lift, binary, depth + 1)
            )
        return prepared
    if item is None or isinstance(item, int) or (binary and isinstance(item, bytes)):
        return item
    if isinstance(item, float) and -_INFINITY < item < _INFINITY:
        return _Float(item)
    if depth == limits.NESTING:
        raise InputError(f"a value is nested deeper than the limit of {limits.NESTING} levels")
    if isinstance(item, list | tuple):
        return [_prepared(element, lift, binary, depth + 1) for element in item]
    shown = repr(item) if isinstance(item, float) else f"a {type(item).__name__}"
    raise InputError(f"{shown} is not a JSON value")


class _Float:
    def __init__(self, value: float) -> None:
        self.value = value


def _write_float(encoder: cbor2.CBOREncoder, number: _Float) -> None:
    encoder.write(cbor2.dumps(number.value, canonical=True))


def _is_ascii(keys: dict[Any, Any]) -> bool:
    try:
        return "".join(keys).isascii()
    except TypeError:
        return False


def _string(text: Any) -> Any:
    if not isinstance(text, str):
        raise InputError(f"an object's keys must be strings, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError:
        return cbor2.CBORTag(_SURROGATES, text.encode("utf-8", "surrogatepass"))
    return text


def _key_order(key: Any) -> tuple[int, bytes]:
    encoded = cbor2.dumps(_string(key))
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


def decode_value(data: bytes, lifted: Callable[[int, bool], str] | None = None) -> Any:
    """The value of a payload; raises ValueError on a malformed one. `lifted` gives the next string, by its length."""
    tags = _TAGS
    if lifted:
        tags = _Tags(_TAGS)
        tags[_LIFTED] = lifted
    try:
        return _loads(data, tags)
    except (cbor2.CBORError, TypeError, AttributeError) as error:
        raise ValueError(str(error)) from None


def _loads(data: bytes, tags: _Tags) -> Any:
    depth = limits.NESTING + 2
    if _IS_CBOR2_5:
        return cbor2.loads(data, tag_hook=lambda _, tag: tags[tag.tag](tag.value, False), max_depth=depth)  # type: ignore[attr-defined]
    return cbor2.loads(
        data, semantic_decoders=tags, max_depth=depth, allow_indefinite=False, strict_hashable_types=True
    )
