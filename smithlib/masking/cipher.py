"""Sealing a value: canonical CBOR, padded, under AES-SIV. Equal values give equal bytes."""

import os
from functools import lru_cache
from typing import Any

from ..core.errors import DamageError, MissingKeyError
from ..storage import decode_value, encode_value
from .keyfile import KEY_ID_BYTES, key_id, key_path, read_keys, sealing_key

_BLOCK = 32  # padding to this hides the exact length of a secret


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
