"""The file of keys with which masked values are sealed. It lies outside every store."""

import os
from contextlib import suppress
from hashlib import blake2b

from ..core.errors import WriteError
from ..core.xdg import user_path
from ..storage import LOCAL, StagedFile, make_folders, write_all

KEY_ID_BYTES = 8
_KEY_BYTES = 64  # AES-256-SIV takes two keys of 32 bytes
_durable: set[tuple[str, bytes]] = set()


def key_path() -> str:
    if named := os.environ.get("SMITH_KEY_FILE"):
        return os.path.abspath(os.path.expanduser(named))
    return user_path("config", "smith", "key")


def key_id(key: bytes) -> bytes:
    """Return the public name of a key, which each sealed record carries."""
    return blake2b(key=key, person=b"smith key id", digest_size=KEY_ID_BYTES).digest()


def read_keys(path: str) -> list[bytes]:
    """Return the file's keys, one from each line of hex digits. A file that cannot be read holds none."""
    keys = []
    with suppress(OSError):
        fd = LOCAL.open(path)
        try:
            text = LOCAL.read(fd, LOCAL.size(fd), 0).decode("utf-8-sig", "replace")
        finally:
            LOCAL.close(fd)
        for word in text.split():
            with suppress(ValueError):
                keys.append(bytes.fromhex(word))
    return [key for key in keys if len(key) == _KEY_BYTES]


def sealing_key() -> bytes:
    """Return the first key, which by then would survive a power cut. The file is made if there is none."""
    path = key_path()
    try:
        if not LOCAL.exists(path):
            _create(path)
        if not (keys := read_keys(path)):
            raise WriteError(f"{path}: no key can be read from it; restore it, or move it away to get a new one")
        if (path, keys[0]) not in _durable:
            LOCAL.sync_folder(os.path.dirname(path))  # the process that made it may have died just before this
            _durable.add((path, keys[0]))
    except OSError as error:
        advice = "set SMITH_KEY_FILE to another path, or SMITH_SEAL=0 to keep only placeholders"
        raise WriteError(f"{path}: cannot make the key that seals secrets: {error.strerror}; {advice}") from None
    return keys[0]


def _create(path: str) -> None:
    make_folders(LOCAL, os.path.dirname(path))
    staged = StagedFile(LOCAL, path)
    try:
        write_all(LOCAL, staged.fd, os.urandom(_KEY_BYTES).hex().encode() + b"\n", 0)
        with suppress(FileExistsError):  # another process was first, and its key holds
            staged.publish()
    finally:
        if not LOCAL.is_named(staged.fd, path):  # a key that has its name may already be in use
            staged.discard()
        LOCAL.close(staged.fd)
