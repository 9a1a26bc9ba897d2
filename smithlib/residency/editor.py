"""Changing a Hot session, whose changes go to its write buffer."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Self

from ..core.errors import InputError
from ..core.model import Masked
from ..masking import Masker
from ..storage import Reader, check_number
from ..store.editing import Editable
from .buffer import WriteBuffer
from .reader import ACK, ResidentReader
from .workingset import WorkingSet

SETTINGS = ("owner", "project", "lifecycle", "mode", "guards")


class Editor(ResidentReader, Editable):
    """Reads and changes a resident session, for the length of a `with` block."""

    _target: WriteBuffer
    _change = nullcontext()  # the whole block is one change

    def __init__(self, buffer: WriteBuffer, cache: WorkingSet, open_file: Callable[[], Reader], masker: Masker) -> None:
        super().__init__(buffer, cache, open_file)
        self._target = buffer
        self._working_set = cache
        self._before = buffer.version
        self.masker = masker

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Keep all of the block's changes, or on an exception none."""
        self.close()
        buffer = self._target
        if error:
            buffer.roll_back(self._before)
        else:
            self._working_set.add(buffer.entries[self._before.entries - buffer.saved.entries :])

    def _add(self, draft: Masked, parent: int | None, time_ms: int) -> int:
        return self._target.append(draft, parent, time_ms, self)

    def check_active(self) -> None:
        self._target.check_active()

    def ack(self, consumer: str, entry: int) -> int:
        """Record that `consumer` has dealt with all up to `entry`. Returns its position, which never moves back."""
        position = self.acked(consumer)
        if entry > position:
            check_number(entry, self.count, self.id)
            self.remember(ACK, consumer, entry)
        return max(position, entry)

    def set_attributes(self, **values: Any) -> None:
        if values.keys() - {"lifecycle"}:
            self.check_active()
        super().set_attributes(**values)

    def configure(self, **settings: Any) -> None:
        """Set any of owner, project, lifecycle, mode and guards."""
        if unknown := settings.keys() - SETTINGS:
            raise InputError(f"unknown setting {unknown.pop()!r}: use {', '.join(SETTINGS)}")
        if settings.keys() - {"lifecycle"} or self.metadata.with_attributes(settings) != self.metadata:
            self.set_attributes(**settings)
