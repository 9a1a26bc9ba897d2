"""A session's memory of its secrets, and of what each tagged placeholder stands for."""

import os
from re import Match
from typing import Any, NamedTuple

from ..core.errors import InputError
from .patterns import regex
from .rules.values import is_distinctive
from .spans import ENVIRONMENT, OPENING, PLACEHOLDER, decode, encode, placeholder
from .trees import gather, rebuild

MOST_KNOWN = 256  # each one slows masking down
BATCH = 16  # how many of the oldest are forgotten at once
_LONGEST_KNOWN = 4096
# One that the model cut short or garbled must not be written either.
_ANY_PLACEHOLDER = PLACEHOLDER + rb"|\[masked:[\w:-]{1,48}"
# These are found by the name beside them. A vendor's shape is found anywhere, and needs no remembering.
_NAMED_KINDS = ("password", "secret", "authorization", ENVIRONMENT)
# A development password is often the project's name. Only an agent, which sends text on, masks those everywhere.
_ORDINARY_WORDS = rb"[a-z_-]{0,15}"


class Known(NamedTuple):
    """A secret that a session remembers, with its placeholder."""

    placeholder: bytes
    secret: bytes


class Vault:
    """Learns distinctive secrets, which a tool may print with no name beside them.

    If it is `tagged`, each secret gets a placeholder of its own, which can be turned back into it.
    """

    def __init__(self, *, tagged: bool = True) -> None:
        self.tagged = tagged
        self.known: tuple[str, ...] = ()
        self._pid = os.getpid()
        self._placeholders: dict[bytes, bytes] = {}
        self._secrets: dict[bytes, bytes] = {}

    def __reduce__(self) -> str:
        raise TypeError("a Vault holds secrets and cannot be pickled")

    def issue(self, secret: bytes, kind: str) -> bytes:
        """Return the placeholder of this secret, which is the same each time."""
        self.learn(secret, kind)
        if not self.tagged:
            return placeholder(kind)
        self._leave_parent()
        while secret not in self._placeholders:
            self._register(Known(placeholder(f"{kind}:{os.urandom(4).hex()}"), secret))
        return self._placeholders[secret]

    def _register(self, known: Known) -> None:
        # setdefault is atomic, so threads that race agree without a lock.
        if self._secrets.setdefault(known.placeholder, known.secret) == known.secret:
            self._placeholders.setdefault(known.secret, known.placeholder)

    def learn(self, secret: bytes, kind: str) -> bool:
        """Have the secret masked wherever it appears, if it is fit for that, and say whether it is."""
        if kind not in _NAMED_KINDS or len(secret) > _LONGEST_KNOWN:
            return False
        if not is_distinctive(secret) or (not self.tagged and regex(_ORDINARY_WORDS).fullmatch(secret)):
            return False
        if (text := decode(secret)) not in self.known:
            self.known = (*self.known[BATCH if len(self.known) >= MOST_KNOWN + BATCH else 0 :], text)
        return True

    def recall(self, known: Known) -> None:
        """Take up what an earlier writer of the session knew."""
        kind, _, tag = known.placeholder[len(OPENING) : -1].decode().partition(":")
        self.learn(known.secret, kind)
        if tag and self.tagged:
            self._leave_parent()
            self._register(known)

    def secrets_in(self, data: bytes) -> dict[bytes, bytes]:
        """Map the placeholders in masked bytes that were issued here to their secrets."""
        self._leave_parent()
        found = regex(PLACEHOLDER).findall(data) if OPENING in data else ()
        return {tagged: secret for tagged in found if (secret := self._secrets.get(tagged))}

    def reveal(self, value: Any) -> Any:
        """Put back the secrets of this vault's placeholders in a string or JSON value. All else stays as it is."""
        return self._substitute(value, None)

    def restore(self, value: Any, *, present: str = "") -> Any:
        """Put the real values back into a tool's arguments. A placeholder that was not issued here is refused.

        `present` is the unmasked content of the file that the tool will change. A placeholder that is
        literally there already is that file's own text, and passes as it is.
        """
        return self._substitute(value, set(regex(_ANY_PLACEHOLDER).findall(encode(present))))

    def _substitute(self, value: Any, allowed: set[bytes] | None) -> Any:
        self._leave_parent()
        strings: list[str] = []
        gather(value, strings)
        if not any(OPENING.decode() in string for string in strings):
            return value

        def real(match: Match[bytes]) -> bytes:
            if secret := self._secrets.get(match[0]):
                self.recall(Known(match[0], secret))
                return encode(decode(secret))
            if allowed is None or match[0] in allowed:
                return match[0]
            raise InputError(
                f"{match[0].decode()} stands for a secret that this run does not hold; "
                "read the value again from its source, or leave that part unchanged"
            )

        return rebuild(value, lambda string, _: decode(regex(_ANY_PLACEHOLDER).sub(real, encode(string))))

    def _leave_parent(self) -> None:
        if self._pid != os.getpid():
            self._pid, self._placeholders, self._secrets = os.getpid(), {}, {}
