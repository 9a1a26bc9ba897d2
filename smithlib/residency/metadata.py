"""What is known about a session without expanding it."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core.errors import InputError
from ..storage import Reader, decode_value, encode_value

ACTIVE, CLOSED = "active", "closed"
_LABELS = ("owner", "project", "mode")
_NO_GUARDS = encode_value({})


class Metadata(NamedTuple):
    """A session's settings. `updated` is the time of the newest entry, in milliseconds since 1970."""

    id: str
    updated: int
    owner: str | None = None
    project: str | None = None
    lifecycle: str = ACTIVE
    mode: str | None = None
    encoded_guards: bytes = _NO_GUARDS

    @classmethod
    def of(cls, file: Reader) -> Metadata:
        return cls(file.id, file.updated).with_attributes(file.attributes)

    @property
    def guards(self) -> dict[str, Any]:
        """A copy, so that changing it widens nothing."""
        guards: dict[str, Any] = decode_value(self.encoded_guards)
        return guards

    def attributes(self) -> dict[str, Any]:
        """The form in which the session's file keeps it."""
        labels = {name: getattr(self, name) for name in _LABELS}
        return {**labels, "lifecycle": self.lifecycle, "guards": self.guards or None}

    def with_attributes(self, values: dict[str, Any]) -> Metadata:
        """A copy with these settings. Other names are ignored, and a malformed value is an error."""
        values = {**self.attributes(), **values}
        for name in _LABELS:
            if not isinstance(values[name], str | None):
                raise InputError(f"{self.id}: the {name} must be a string")
        if values["lifecycle"] not in (ACTIVE, CLOSED):
            raise InputError(f"{self.id}: the lifecycle must be {ACTIVE} or {CLOSED}")
        if not isinstance(values["guards"], dict | None):
            raise InputError(f"{self.id}: the guards must be an object")
        guards = encode_value(values["guards"]) if values["guards"] else _NO_GUARDS
        lifecycle = ACTIVE if values["lifecycle"] == ACTIVE else CLOSED
        return Metadata(self.id, self.updated, values["owner"], values["project"], lifecycle, values["mode"], guards)
