"""Sealing a value: canonical CBOR, padded, under AES-SIV. Equal values give equal bytes."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from ..core.errors import DamageError, MissingKeyError
from ..storage import decode_value, encode_value
from .keyfile import KEY_ID_BYTES, key_id, key_path, read_keys, sealing_key
from .patterns import quote, regex

_BLOCK = 32  # padding to this hides the exact length of a secret
_IV_BYTES = 16
_COUNTER_BITS = ~(1 << 63 | 1 << 31)  # the part of the IV from which RFC 5297 counts


def is_sealing_on() -> bool:
    return os.environ.get("SMITH_SEAL", "").strip().lower() not in ("0", "off", "no", "false")


@lru_cache(maxsize=8)
def _cipher(key: bytes) -> Any:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV  # slow to load, and most sessions have no secret

    return AESSIV(key)


def seal(value: Any) -> bytes:
    key, data = sealing_key(), encode_value(value, binary=True) + b"\x80"
    encrypted: bytes = _cipher(key).encrypt(data + bytes(-len(data) % _BLOCK), None)
    return key_id(key) + encrypted


def key_for(sealed: bytes) -> bytes:
    path, wanted = key_path(), sealed[:KEY_ID_BYTES]
    key = next((key for key in read_keys(path) if key_id(key) == wanted), None)
    if key is None:
        state = "does not hold" if os.path.exists(path) else "is missing; it must hold"
        raise MissingKeyError(f"the key file {path} {state} the key {wanted.hex()}")
    return key


def unseal(sealed: bytes) -> Any:
    from cryptography.exceptions import InvalidTag

    try:
        return decode_value(_cipher(key_for(sealed)).decrypt(sealed[KEY_ID_BYTES:], None).rstrip(b"\0")[:-1])
    except (InvalidTag, ValueError):
        raise DamageError("sealed values have been altered") from None


def decrypted_remains(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Decrypt whatever follows a key's id in loose bytes, so that even a torn record can be searched.

    Nothing is authenticated, and each sealed value runs on into noise.
    """
    if not (keys := {key_id(key): key for key in read_keys(key_path())}):
        return
    opening = regex(b"(?s)(%s)(.{%d})" % (b"|".join(map(quote, keys)), _IV_BYTES))
    reach, held, decrypt = KEY_ID_BYTES + _IV_BYTES, b"", None
    for piece in chain(pieces, [bytes(reach)]):
        held += piece
        while match := opening.search(held):
            if decrypt:
                yield decrypt(held[: match.start()])
            held, decrypt = held[match.end() :], _counter_mode(keys[match[1]], match[2])
        if decrypt:
            yield decrypt(held[:-reach])
        held = held[-reach:]


def _counter_mode(key: bytes, iv: bytes) -> Callable[[bytes], bytes]:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    counter = (int.from_bytes(iv) & _COUNTER_BITS).to_bytes(_IV_BYTES)
    return Cipher(algorithms.AES(key[len(key) // 2 :]), modes.CTR(counter)).decryptor().update
