"""Which name each string of a JSON value goes by, since that may make it a secret."""

from .rules.names import kind_of

_NAMING_KEYS = (b"name", b"key", b"parameterkey")
_VALUE_KEYS = (b"value", b"default", b"parametervalue")
LONGEST_NAME = 128
REACH = 8  # strings from a name to the last that it may be the name of


class FieldNames:
    """Follows the strings of a JSON value in order, whether they come from objects or from text.

    A string usually goes by its key. One under `value` goes by the `name` before it or by its object's key, and an
    item of a list by the flag before it or by the list's key.
    """

    def __init__(self) -> None:
        self._subject = self._list_name = self._flag = b""
        self._age = 0

    def key(self, key: bytes) -> None:
        self._age += 1
        self._list_name, self._flag = key, b""
        if kind_of(key):
            self._subject, self._age = key, 0

    def of(self, text: bytes, key: bytes | None) -> bytes:
        """Return the name of the next string, which is an item of a list if it has no `key`."""
        self._age += 1
        if key is None:
            name, self._flag = self._flag or self._list_name, text if text.startswith(b"--") else b""
            return name
        subject, folded = self._subject if self._age <= REACH else b"", key.lower()
        if folded in _NAMING_KEYS:
            self._subject, self._age = text, 0
        elif folded in _VALUE_KEYS or key == subject:
            self._subject = b""
        return subject if folded in _VALUE_KEYS else key
