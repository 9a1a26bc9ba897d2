"""The running agent's memory of what each tagged placeholder stands for."""

import os
from re import Match
from typing import Any

from ..core.errors import InputError
from .exact import is_distinctive
from .patterns import regex
from .spans import OPENING, PLACEHOLDER, decode, encode, placeholder
from .trees import gather, rebuild

# One that the model cut short or garbled must not be written either.
_ANY_PLACEHOLDER = PLACEHOLDER + rb"|\[masked:[\w:-]{1,48}"
_NAMED_KINDS = ("password", "secret", "authorization")  # found by the name beside them, not by their own look
_MOST_KNOWN = 256  # each one costs a pass over every suspect text


class Vault:
    """Issues tagged placeholders for one session, and turns them back into their secrets."""

    def __init__(self) -> None:
        self._pid = os.getpid()
        self._placeholders: dict[bytes, bytes] = {}
        self._secrets: dict[bytes, bytes] = {}
        self.known: tuple[str, ...] = ()  # a tool may print these with no name beside them

    def __reduce__(self) -> str:
        raise TypeError("a Vault holds secrets and cannot be pickled")

    def issue(self, secret: bytes, kind: str) -> bytes:
        """Return the tagged placeholder of this secret, which is the same each time."""
        self._leave_parent()
        # setdefault is atomic, so threads that race agree without a lock.
        while secret not in self._placeholders:
            tagged = placeholder(f"{kind}:{os.urandom(4).hex()}")
            if self._secrets.setdefault(tagged, secret) == secret:
                self._placeholders.setdefault(secret, tagged)
        if kind in _NAMED_KINDS:
            self._learn(secret)
        return self._placeholders[secret]

    def _learn(self, secret: bytes) -> None:
        if (text := decode(secret)) not in self.known and is_distinctive(secret):
            self.known = (*self.known[1 - _MOST_KNOWN :], text)

    def secrets_in(self, data: bytes) -> dict[bytes, bytes]:
        """Map the placeholders in masked bytes that were issued here to their secrets."""
        self._leave_parent()
        found = regex(PLACEHOLDER).findall(data) if OPENING in data else ()
        return {tagged: secret for tagged in found if (secret := self._secrets.get(tagged))}

    def restore(self, value: Any, *, present: str = "") -> Any:
        """Put the real values back into a tool's arguments. A placeholder that was not issued here is refused.

        `present` is the unmasked content of the file that the tool will change. A placeholder that is
        literally there already is that file's own text, and passes as it is.
        """
        self._leave_parent()
        strings: list[str] = []
        gather(value, strings)
        if not any(OPENING.decode() in string for string in strings):
            return value
        pattern = regex(_ANY_PLACEHOLDER)
        own_text = set(pattern.findall(encode(present)))

        def real(match: Match[bytes]) -> bytes:
            if secret := self._secrets.get(match[0]):
                self._learn(secret)
                return encode(decode(secret))
            if match[0] in own_text:
                return match[0]
            raise InputError(
                f"{match[0].decode()} stands for a secret that this run does not hold; "
                "read the value again from its source, or leave that part unchanged"
            )

        return rebuild(value, lambda string, _: decode(pattern.sub(real, encode(string))))

    def _leave_parent(self) -> None:
        if self._pid != os.getpid():
            self._pid, self._placeholders, self._secrets = os.getpid(), {}, {}
