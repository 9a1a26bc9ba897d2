"""A session's entries as a tree: by number, by branch and as the model's context, wherever they are held."""

from __future__ import annotations

from ..core.errors import DamageError, NotFoundError, raise_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from .entry import StoredEntry


class History:
    """Walks the tree that a subclass gives by `id`, `count`, `leaf`, `entry` and `link`.

    Iterators pass damage to `on_damage` and go on past it; by default it is raised.
    """

    on_damage: Callable[[DamageError], None] = staticmethod(raise_error)

    @property
    def id(self) -> str:
        """The session as a ref: its id, or its path if it lies outside the store."""
        raise NotImplementedError

    @property
    def count(self) -> int:
        raise NotImplementedError

    @property
    def leaf(self) -> int | None:
        """The last entry of the selected branch."""
        raise NotImplementedError

    def entry(self, number: int) -> StoredEntry:
        raise NotImplementedError

    def link(self, number: int) -> tuple[int | None, str]:
        """An entry's parent and kind, without reading the entry."""
        raise NotImplementedError

    @property
    def insertions(self) -> dict[int, int]:
        """For an entry, a later-numbered one that a branch shows just before it, as an import found it belongs."""
        return {}

    def chain_start(self, number: int, first: int) -> int:
        """A shortcut up a branch: an ancestor, not below `first`, from which the numbers run unbroken to `number`.

        It is asked only of an entry whose parent is the one before it.
        """
        return number - 1

    def check_number(self, number: int) -> None:
        if not 0 < number <= self.count:
            held = f"entries 1-{self.count}" if self.count else "no entries"
            raise NotFoundError(f"{self.id}:{number}: no such entry (the session has {held})")

    def read(self, numbers: Iterable[int]) -> Iterator[StoredEntry]:
        for number in numbers:
            try:
                yield self.entry(number)
            except DamageError as error:
                self.on_damage(error)

    def entries(self, first: int = 1, last: int | None = None) -> Iterator[StoredEntry]:
        """Entries of all branches, in file order."""
        last = self.count if last is None else min(last, self.count)
        return self.read(range(max(first, 1), last + 1))

    def ancestors(self, number: int | None) -> Iterator[int]:
        """`number`, the entry before it on its branch, and so on to the root."""
        insertions, used = self.insertions, set()
        while number:
            yield number
            if number in insertions and number not in used:  # once, so that no file can lead round in a circle
                used.add(number)
                number = insertions[number]
            else:
                number = self.link(number)[0]

    def branch_runs(self, leaf: int | None = None, first: int = 1, inserted: bool = True) -> list[range]:
        """A branch from entry `first` on, as runs of consecutive numbers: few, however long it is.

        Without `inserted` it follows the stored links alone, and its numbers always rise.
        """
        runs: list[range] = []
        number = top = (self.leaf if leaf is None else leaf) or 0
        if inserted and self.insertions:
            return self._runs_with_insertions(number, first)
        while number >= first:
            parent = self.link(number)[0] or 0
            if parent == number - 1 >= first:
                parent = self.chain_start(number, first)
            else:
                runs.append(range(number, top + 1))
                top = parent
            number = parent
        return runs[::-1]

    def _runs_with_insertions(self, leaf: int, first: int) -> list[range]:
        runs: list[range] = []
        for number in self.ancestors(leaf):
            if runs and runs[-1].start == number + 1:
                runs[-1] = range(number, runs[-1].stop)
            else:
                runs.append(range(number, number + 1))
            if number == first > 1:
                return runs[::-1]
        return [range(max(run.start, first), run.stop) for run in reversed(runs) if run.stop > first]

    def branch(self, leaf: int | None = None, first: int = 1) -> Iterator[StoredEntry]:
        """The entries from the root to `leaf`, by default the selected one."""
        runs = self.branch_runs(leaf, first)
        return self.read(number for run in runs for number in run)

    def tail(self, count: int, leaf: int | None = None) -> list[StoredEntry]:
        """The last entries of a branch, oldest first."""
        numbers = [n for _, n in zip(range(count), self.ancestors(leaf or self.leaf), strict=False)]
        return list(self.read(reversed(numbers)))

    def effective(self, leaf: int | None = None) -> Iterator[StoredEntry]:
        """The branch's system prompt, its newest summary, the entries that this kept, and what follows them."""
        last = next(self.read(self.ancestors(leaf or self.leaf)), None)
        if last is None:
            return
        first, scattered = 1, list[int]()
        system, newest = self._inserted_lineage(last.number) if self.insertions else (last.system, last.compaction)
        yield from self.read([system] if system else ())
        for compaction in self.read([newest] if newest else ()):
            kept = compaction.meta.get("first_kept")
            first = kept if type(kept) is int and kept > 0 else compaction.number
            scattered = compaction.kept
            yield compaction
        runs = self.branch_runs(leaf or None, first)
        earlier = [number for number in scattered if number <= self.count and not any(number in run for run in runs)]
        for entry in self.read(number for run in (earlier, *runs) for number in run):
            if entry.number not in (entry.system, entry.compaction):
                yield entry

    def _inserted_lineage(self, leaf: int) -> tuple[int, int]:
        """A branch's system prompt and newest compaction, or 0. An entry's own pointers know nothing of insertions."""
        system = compaction = 0
        for number in self.ancestors(leaf):
            kind = self.link(number)[1]
            if kind == "compaction":
                compaction = compaction or number
            elif kind == "system" and not system and any(entry.system == number for entry in self.read([number])):
                system = number
        return system, compaction
