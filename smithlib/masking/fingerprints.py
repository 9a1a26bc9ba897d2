"""Fingerprints, by which a scrubbed string is recognised again without being kept.

They are keyed, and lie beside the key. Those that smith 0.1.0 put into a session's attributes are still read.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

from ..core.errors import InputError, WriteError
from ..storage import LOCAL
from .keyfile import key_id, key_path, read_keys, sealing_key
from .spellings import spellings

SCRUBBED_ATTRIBUTE = "scrubbed"
_SUFFIX = ".scrubbed"
_FRESH_SECONDS = 0.002  # writers look at the file no more often than this, so a scrub waits as long


class Fingerprint(NamedTuple):
    """Recognises one spelling of a string. Only places that start with `anchor` need to be hashed."""

    size: int
    anchor: bytes
    salt: bytes
    digest: bytes

    def matches(self, data: bytes) -> bool:
        return _digest(self.salt, data) == self.digest


def _digest(salt: bytes, data: bytes) -> bytes:
    return sha256(salt + data).digest()[:16]


def fingerprint(literal: str | bytes, salt: bytes | str) -> dict[str, Any]:
    """Make a JSON value by which `Masker(fingerprints=...)` knows the string again."""
    salt = salt.encode() if isinstance(salt, str) else salt
    marks = [
        [len(form), form[: min(3, len(form) // 4)].hex(), _digest(salt, form).hex()] for form in spellings(literal)
    ]
    return {"salt": salt.hex(), "marks": marks}


def parse_fingerprints(values: Iterable[Any]) -> tuple[Fingerprint, ...]:
    """Read values that `fingerprint` made."""
    try:
        found = tuple(
            Fingerprint(size, bytes.fromhex(anchor), bytes.fromhex(value["salt"]), bytes.fromhex(digest))
            for value in values
            for size, anchor, digest in value["marks"] or [()]
        )
        if all(isinstance(each.size, int) and each.size > 0 for each in found):
            return found
    except (KeyError, TypeError, ValueError):
        pass
    raise InputError("malformed fingerprint of a scrubbed string")


class ScrubList:
    """The file of keyed fingerprints. It only grows, by a line for each spelling of a string."""

    def __init__(self) -> None:
        self._key_path = key_path()
        self._path = self._key_path + _SUFFIX
        self._current: tuple[Fingerprint, ...] = ()
        self._fresh_until = 0.0

    def current(self) -> tuple[Fingerprint, ...]:
        """Return the fingerprints, as the same object for as long as the file stays the same."""
        if (now := time.monotonic()) > self._fresh_until:
            try:
                status = os.stat(self._path)
                self._current = _read(self._key_path, status.st_size, status.st_mtime_ns)
            except (FileNotFoundError, NotADirectoryError):
                self._current = ()
            self._fresh_until = now + _FRESH_SECONDS
        return self._current

    def add(self, literals: Sequence[str]) -> None:
        """Have every later write mask these strings. That is durable on return."""
        if not literals:
            return
        key, present = sealing_key(), {each.digest for each in self.current()}
        forms = [form for literal in literals for form in spellings(literal) if _digest(key, form) not in present]
        try:
            with open(self._path, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                # The line end comes first, so that a line torn by a crash cannot spoil the next.
                file.write("".join("\n" + _line(key, form) for form in forms))
                file.flush()
                LOCAL.sync(file.fileno())
            LOCAL.sync_folder(os.path.dirname(self._path))
        except OSError as error:
            raise WriteError(f"{self._path}: cannot record the scrub: {error.strerror}") from None
        time.sleep(_FRESH_SECONDS)


def _line(key: bytes, form: bytes) -> str:
    digest = _digest(key, form)
    # Half of a short string and a third of a long one: enough to be rare in text, and to leave the rest unknown.
    anchor = _veiled(key, digest, form[: max(min((len(form) + 1) // 2, 6), min(len(form) // 3, 12))])
    return json.dumps([key_id(key).hex(), len(form), anchor.hex(), digest.hex()])


def _veiled(key: bytes, digest: bytes, anchor: bytes) -> bytes:
    """Hide an anchor from those who lack the key. Doing it again uncovers it."""
    return bytes(byte ^ pad for byte, pad in zip(anchor, _digest(key, digest), strict=False))


@lru_cache(maxsize=4)
def _read(path_of_key: str, _size: int, _modified: int) -> tuple[Fingerprint, ...]:
    keys = {key_id(key).hex(): key for key in read_keys(path_of_key)}
    with open(path_of_key + _SUFFIX, "rb") as file:
        return tuple(_parsed(file, keys))


def _parsed(lines: Iterable[bytes], keys: dict[str, bytes]) -> Iterator[Fingerprint]:
    for line in lines:
        with suppress(KeyError, TypeError, ValueError):  # a torn line, or one for a key that is gone
            id, size, anchor, digest = json.loads(line)
            key, digest = keys[id], bytes.fromhex(digest)
            yield Fingerprint(int(size), _veiled(key, digest, bytes.fromhex(anchor)), key, digest)
