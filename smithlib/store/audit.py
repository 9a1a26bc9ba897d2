"""Verifying sessions: findings that say where the trouble is and which command deals with it."""

from __future__ import annotations

from ..core import parallel
from ..core.errors import DamageError, SmithError, as_smith_error
from ..core.model import Value
from ..storage import pages
from ..storage.reader import Reader
from ..storage.verify import check_file, is_sound_between, split_points

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ..storage.disk import Disk
    from .catalog import OnError, Place
    from .filters import Filter

_TASKS_PER_CORE = 16
_FEW_FILES = 8
_WORTH_SPLITTING = 8 << 20


class Finding(Value):
    """`level` is "damage", "secret", or for healthy sessions "note". Byte and entry ranges are inclusive."""

    __slots__ = __match_args__ = ("session", "level", "problem", "bytes", "entries", "command")

    def __init__(
        self,
        session: str,
        level: str,
        problem: str,
        bytes: tuple[int, int] | None = None,
        entries: tuple[int, int] | None = None,
        command: str | None = None,
    ) -> None:
        self.session = session
        self.level = level
        self.problem = problem
        self.bytes = bytes
        self.entries = entries
        self.command = command

    def to_json(self) -> dict[str, Any]:
        return dict(zip(self.__match_args__, self._values(), strict=True))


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
        for result in parallel.in_order(self._check_all, parallel.batches(places, size), workers):
            if isinstance(result, str):
                on_error(SmithError(result))
            else:
                yield Finding(*result)

    def _check_all(self, places: Sequence[Place]) -> Iterator[str | tuple[Any, ...]]:
        for path, label in places:
            try:
                with Reader.open(self._disk, path, label, lambda _: None) as reader:
                    yield from (finding._values() for finding in self._check(reader))
            except DamageError as error:
                problem = str(error).removeprefix(f"{label}: ")
                yield (
                    label,
                    "damage",
                    problem,
                    (error.start, error.end - 1),
                    None,
                    f"smith-fork --salvage {label}",
                )
            except FileNotFoundError:
                pass  # removed since the folder was read
            except (SmithError, OSError) as error:
                yield str(as_smith_error(error, label))

    def _is_wanted(self, reader: Reader) -> bool:
        try:
            return not self._where or self._where.admits(reader)
        except DamageError:
            return True  # a filter must not hide damage

    def _is_sound_in_parts(self, reader: Reader) -> bool:
        """With too few files to share out, the cores share each large one."""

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
            yield Finding(
                label,
                "damage",
                flaw.problem,
                (flaw.start, flaw.end - 1),
                entries,
                f"smith-fork --salvage {label}",
            )
        if self._secrets:
            from .leaks import find_leaks

            for problem, span, number in find_leaks(reader, self._secrets):
                entries = (number, number) if number else None
                yield Finding(label, "secret", problem, span, entries, f"smith-fork --scrub FILE --replace {label}")
        if self._notes and not flaws:
            committed, size = pages.file_size(reader.state.end), self._disk.size(reader.log.fd)
            if size > committed and reader.writer_pid is None:
                problem = "unfinished write, which nobody was promised; the next writer saves it aside"
                yield Finding(label, "note", problem, (committed, size - 1))
            yield Finding(label, "note", f"ok, {reader.count} entries")
