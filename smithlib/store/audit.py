"""Verifying sessions: findings that say where the trouble is and which command deals with it."""

from __future__ import annotations

from ..core import parallel
from ..core.errors import DamageError, SmithError, as_smith_error
from ..core.model import Value
from ..storage import Reader, check_file, is_sound_between, split_points, unfinished_write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ..storage import Disk
    from .catalog import OnError, Place
    from .filters import Filter

_TASKS_PER_CORE = 16
_FEW_FILES = 8
_WORTH_SPLITTING = 8 << 20


class Finding(Value):
    """Something found in a session: its `level` is "damage", "secret" or, where all is healthy, "note".

    Byte and entry ranges are inclusive. `is_cut` says that the file's end is gone, with an unknown number of entries.
    """

    __match_args__ = ("session", "level", "problem", "bytes", "entries", "command")
    __slots__ = (*__match_args__, "is_cut")

    def __init__(
        self,
        session: str,
        level: str,
        problem: str,
        bytes: tuple[int, int] | None = None,
        entries: tuple[int, int] | None = None,
        command: str | None = None,
        is_cut: bool = False,
    ) -> None:
        self.session = session
        self.level = level
        self.problem = problem
        self.bytes = bytes
        self.entries = entries
        self.command = command
        self.is_cut = is_cut

    def to_json(self) -> dict[str, Any]:
        return dict(zip(self.__match_args__, self._values(), strict=True))


def _damage(
    label: str, problem: str, start: int, end: int, entries: tuple[int, int] | None = None, is_cut: bool = False
) -> Finding:
    return Finding(label, "damage", problem, (start, end - 1), entries, f"smith-fork --salvage {label}", is_cut)


class Audit:
    def __init__(self, disk: Disk, where: Filter | None, deep: bool, secrets: Sequence[str], notes: bool) -> None:
        self._disk = disk
        self._where = where
        self._deep = deep
        self._secrets = secrets
        self._notes = notes
        self._splits_files = False

    def run(self, places: Sequence[Place], on_error: OnError) -> Iterator[Finding]:
        size = len(places) // (_TASKS_PER_CORE * parallel.cores()) + 1
        workers = self._disk.workers if len(places) > _FEW_FILES else 1
        self._splits_files = len(places) <= _FEW_FILES
        return parallel.in_order(self._check_all, parallel.batches(places, size), workers, on_error)

    def _check_all(self, places: Sequence[Place]) -> Iterator[Finding | SmithError]:
        for path, label in places:
            try:
                with Reader.open(self._disk, path, label, lambda _: None) as reader:
                    yield from self._check(reader)
            except DamageError as error:
                yield _damage(label, str(error).removeprefix(f"{label}: "), error.start, error.end)
            except FileNotFoundError:
                pass  # removed since the folder was read
            except (SmithError, OSError) as error:
                yield as_smith_error(error, label)

    def _is_wanted(self, reader: Reader) -> bool:
        try:
            return not self._where or self._where.admits(reader)
        except DamageError:
            return True  # a filter must not hide damage

    def _is_sound_in_parts(self, reader: Reader) -> bool:
        """Whether the cores, sharing one large file when there are few files, find nothing wrong with it."""

        def check(between: tuple[int, int]) -> list[bool]:
            try:
                return [is_sound_between(reader, self._deep, *between)]
            except (SmithError, OSError):
                return [False]

        if not self._splits_files or reader.size < _WORTH_SPLITTING:
            return False
        points = split_points(reader, _TASKS_PER_CORE * parallel.cores())
        return all(parallel.in_order(check, [*zip([0, *points], [*points, 0], strict=True)], self._disk.workers))

    def _check(self, reader: Reader) -> Iterator[Finding]:
        if not self._is_wanted(reader):
            return
        label, flaws = reader.id, [] if self._is_sound_in_parts(reader) else check_file(reader, self._deep)
        for flaw in flaws:
            entries = (flaw.first, flaw.last) if flaw.first <= flaw.last else None
            yield _damage(label, flaw.problem, flaw.start, flaw.end, entries, flaw.is_cut)
        if self._secrets:
            from .leaks import find_leaks

            for problem, span, number in find_leaks(reader, self._secrets):
                entries = (number, number) if number else None
                yield Finding(label, "secret", problem, span, entries, f"smith-fork --scrub FILE --replace {label}")
        if self._notes and not flaws:
            if span := unfinished_write(reader):
                problem = "unfinished write, which nobody was promised; the next writer saves it aside"
                yield Finding(label, "note", problem, span)
            yield Finding(label, "note", f"ok, {reader.count} entries")
