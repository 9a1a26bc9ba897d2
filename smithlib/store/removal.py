"""Removing sessions for good: every copy, with its subagents and saved tails, and so that no import brings it back."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ..core import refs
from ..core.errors import BusyError, InputError, SmithError, as_smith_error
from ..core.model import Ref
from ..storage import leftovers, locked, remove_session
from .catalog import Catalog, Place
from .filters import Filter
from .listing import SessionInfo, list_sessions
from .writing import check_writable

OnError = Callable[[SmithError], None]


@dataclass
class Removal:
    """What removing one session takes with it, and what it leaves."""

    session: str
    files: list[Place] = field(default_factory=list)  # its copies, and then its subagents'
    tails: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # the ids that go into the ignore file
    diverged: list[str] = field(default_factory=list)  # copies that stay, since they hold entries of their own
    forks: list[str] = field(default_factory=list)  # sessions that stay, and hold a copy of some of its entries

    @property
    def paths(self) -> list[str]:
        return [*[file.path for file in self.files], *self.tails]


def remove(
    catalog: Catalog,
    sessions: Iterable[Ref],
    where: Filter | None,
    confirm: Callable[[list[Removal]], bool],
    on_error: OnError,
) -> list[Removal]:
    """Returns what was removed, if `confirm` agreed to the plan."""
    check_writable(catalog.folder)
    planner, plans = _Planner(catalog, where), list[Removal]()
    for ref in sessions:
        try:
            plans += [plan for plan in [planner.plan(ref)] if plan.files]
        except SmithError as error:
            on_error(error)
    if not plans or not confirm(plans):
        return []
    _ignore(catalog.folder, [id for plan in plans for id in plan.ignored])
    for plan in plans:
        plan.files = [file for file in reversed(plan.files) if _unlink(catalog, file, on_error)][::-1]
        plan.tails = [tail for tail in plan.tails if not catalog.disk.exists(tail)]
        for path in plan.diverged:
            on_error(SmithError(f"{path}: this copy has diverged, and stays; name it by its path to remove it"))
    return plans


class _Planner:
    def __init__(self, catalog: Catalog, where: Filter | None) -> None:
        self._catalog = catalog
        self._infos = list_sessions(catalog, None, None, True, None, None, lambda _: None)
        self._copies = catalog.foreign_copies()
        self._where = where
        self._taken: set[str] = set()
        self._children: dict[str | None, list[str]] = defaultdict(list)
        for info in self._infos:
            self._children[info.parent_session].append(catalog.id_of(info.path))

    def plan(self, ref: Ref) -> Removal:
        catalog = self._catalog
        if ref.entry is not None:
            raise InputError(f"{ref}: only whole sessions can be removed; smith-fork --scrub removes a text from one")
        place = catalog.resolve(ref.session)
        plan = Removal(catalog.id_of(place.path))
        if not place.path.endswith(refs.SUFFIX):
            raise InputError(f"{ref}: not a session's file")
        if self._where and not list_sessions(catalog, [place.path], self._where, True, None, None, lambda _: None):
            return plan
        if refs.is_path(ref.session):
            self._add_file(plan, place)
        else:
            self._check_unique(ref.session, plan.session)
            self._add_session(plan, plan.session)
        plan.files = [file for file in plan.files if os.path.abspath(file.path) not in self._taken]
        for file in plan.files:
            self._check_idle(file)
            plan.tails += [] if refs.is_url(file.path) else leftovers(catalog.disk, file.path)
        self._taken.update(os.path.abspath(file.path) for file in plan.files)
        plan.forks = [info.session for info in self._infos if self._is_surviving_fork(info, plan)]
        return plan

    def _copies_of(self, id: str) -> list[Place]:
        top = Place(self._catalog.path_of(id), refs.quote(id))
        return [*[top] * self._catalog.disk.exists(top.path), *self._copies.get(id, ())]

    def _add_file(self, plan: Removal, place: Place) -> None:
        """A path names one copy. The session goes with it unless another copy stays."""
        plan.files.append(place)
        path = os.path.abspath(place.path)
        stays = any(copy.path != path and copy.path not in self._taken for copy in self._copies_of(plan.session))
        if not stays or path == self._catalog.path_of(plan.session):
            plan.ignored.append(plan.session)
        for child in () if stays else self._children[plan.session]:
            self._add_session(plan, child)

    def _add_session(self, plan: Removal, id: str) -> None:
        if id in plan.ignored:
            return
        copies = self._copies_of(id)
        fullest = self._catalog.fullest([copy.path for copy in copies])
        diverged = [path for path in fullest if path != self._catalog.path_of(id)] if len(fullest) > 1 else []
        if id == plan.session and diverged and diverged == fullest:
            raise InputError(f"{id}: its copies have diverged; name each by its path: {', '.join(diverged)}")
        plan.ignored.append(id)
        plan.files += [copy for copy in copies if copy.path not in diverged]
        plan.diverged += diverged
        for child in self._children[id]:
            self._add_session(plan, child)

    def _check_unique(self, name: str, id: str) -> None:
        """A name, or a tool's id, that several sessions have must not pick one of them."""
        if refs.unquote(name) == id:
            return
        named = [info for info in self._infos if name == info.name]
        named += [it for it in self._infos if name.lower() == (it.source_id or "").lower() and not it.parent_session]
        if len(ids := sorted({self._catalog.id_of(info.path) for info in named})) > 1:
            raise InputError(f"{name}: several sessions are called so; name one of {', '.join(ids)}")

    def _check_idle(self, file: Place) -> None:
        pid = None
        with suppress(SmithError), self._catalog.open(file) as reader:  # a damaged file can be removed too
            pid = reader.writer_pid
        if pid is not None:
            raise BusyError(f"{file.label}: the session is live (pid {pid}); end it first", pid)

    def _is_surviving_fork(self, info: SessionInfo, plan: Removal) -> bool:
        return (info.origin or "").partition(":")[0] in plan.ignored and info.path not in self._taken


def _ignore(folder: str, ids: list[str]) -> None:
    """List the ids durably, before anything is unlinked."""
    path = os.path.join(folder, "ignore")
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.seek(0)
            listed = file.read()
            lines = [f"{id}  # removed by smith-rm\n".encode() for id in dict.fromkeys(ids)]
            file.write(b"\n" * (listed[-1:] not in b"\n") + b"".join(line for line in lines if line not in listed))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise SmithError(f"{path}: {error.strerror}; nothing was removed") from None


def _unlink(catalog: Catalog, file: Place, on_error: OnError) -> bool:
    try:
        check_writable(file.path)
        with locked(catalog.disk, file.path, file.path):
            remove_session(catalog.disk, file.path)
    except (SmithError, OSError) as error:
        on_error(as_smith_error(error, file.path))
        return False
    return True
