"""What a caller may see: the sessions of its own project, masked by today's rules."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..changes.paths import is_inside, project_of
from ..core import refs
from ..core.errors import InputError, NotFoundError
from ..core.model import Ref
from ..masking import Masker
from ..storage import FileEnd, Reader
from ..store.api import Store
from ..store.filters import Filter


class Project:
    """A git repository with all of its worktrees, or else a folder."""

    def __init__(self, folder: str) -> None:
        root = project_of(folder)
        self.root = os.path.realpath(folder if _holds_every_project(root) else root)
        self._has_subfolders = not _holds_every_project(self.root)
        self.holds = cache(self._holds)  # sessions are many, and their folders few

    @classmethod
    def current(cls) -> Project:
        """The project that the server was started in. Some clients start it at home, and name the project apart."""
        folder = os.getcwd()
        return cls(os.environ.get("CLAUDE_PROJECT_DIR") or folder if _holds_every_project(folder) else folder)

    def _holds(self, path: str) -> bool:
        if not os.path.isabs(path) or "\0" in path:
            return False
        path = os.path.realpath(path)
        if not self._has_subfolders:
            return path == self.root
        return is_inside(path, self.root) or project_of(path) == self.root


def _holds_every_project(folder: str) -> bool:
    return is_inside(os.path.realpath(os.path.expanduser("~")), os.path.realpath(folder))


class ScopedFilter(Filter):
    """A caller's filter, which also keeps to the project and leaves out the sessions in `hidden`."""

    def __init__(self, project: Project | None, hidden: Collection[str], **filters: Any) -> None:
        super().__init__(**filters)
        self._project = project
        self._hidden = hidden

    def __bool__(self) -> bool:
        return bool(self._project or self._hidden) or super().__bool__()

    def admits_labels(self, session: Reader | FileEnd) -> bool:
        labels, own_id = session.summary, os.path.basename(session.path).removesuffix(refs.SUFFIX)
        if any(id in self._hidden for id in (own_id, labels.source_id, labels.parent_session)):
            return False
        if self._project and not any(map(self._project.holds, labels.working_folders)):
            return False
        return super().admits_labels(session)


@dataclass(frozen=True)
class Scope:
    """`project` is None if all are served. `own` has the ids by which the caller's session is known."""

    store: Store
    masker: Masker
    project: Project | None
    own: frozenset[str]

    def where(self, filters: dict[str, Any], *, with_own: bool = False) -> Filter:
        return ScopedFilter(self.project, () if with_own else self.own, **filters)

    def resolve(self, text: str, filters: dict[str, Any]) -> Ref:
        """The ref with its session's id, if the caller may read that session."""
        is_line = text.count(":") > 1 and not text.lstrip().startswith("{")  # as grep gave it
        ref = (is_line and refs.parse_line(text)) or refs.parse_ref(text)
        if (refs.is_path(refs.unquote(ref.session)) or refs.is_url(text)) and not self._cites(ref.session):
            raise InputError("a ref must be a session's id or name, not a path or a URL")
        try:
            reader = self.store.open(ref)
        except NotFoundError:
            pass  # the same answer as for another project's, so that it tells nothing of those
        else:
            with reader:
                if self.where(filters, with_own=True).admits(reader):
                    if ref.entry is not None:
                        reader.check_number(ref.entry)
                    return Ref(ref.session if refs.is_path(reader.id) else reader.id, ref.entry, ref.last)
        within = " in this project" if self.project else ""
        raise NotFoundError(f"{ref.session}: no such session{within}{' that passes the filters' if filters else ''}")

    def _cites(self, path: str) -> bool:
        """Whether the answers name a session by this path, as they must where its id stands for several files."""
        return any(place.label == path for place in self.store.catalog.places())

    def check_file(self, path: str) -> None:
        if self.project and not self.project.holds(os.path.dirname(os.path.realpath(path))):
            raise InputError(f"{path}: the file lies outside this project")
