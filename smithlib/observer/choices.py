"""What the picker offers: the sessions that best fit some words, and a preview of one of them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import SmithError
from ..core.model import Ref
from ..search.matcher import Matcher
from ..store.api import Store
from .frame import Frame
from .viewer import Viewer

_MOST_RANKED = 20
_WORD = re.compile(r'"([^"]+)"?|([^\s"]+)')  # a phrase in quotes, perhaps still being typed, or a word


class Choice(NamedTuple):
    """`ref` names the session's best entry, if it has one, and `words` are the forms that were found there."""

    ref: Ref
    time_ms: int
    cwd: str | None
    source: str | None
    title: str
    snippet: str = ""
    words: tuple[str, ...] = ()

    @property
    def matcher(self) -> Matcher | None:
        return Matcher(self.words, ignore_case=True, fixed=True) if self.words else None


class Choices(NamedTuple):
    query: str
    found: Sequence[Choice] = ()
    problem: str = ""


def choices_for(store: Store, query: str, among: Sequence[Ref] | None) -> Choices:
    """The sessions in the order of their rank, or without a query the newest first."""
    errors: list[SmithError] = []
    try:
        found = _ranked(store, query, among, errors) if query else _listed(store, among, errors)
    except SmithError as error:
        return Choices(query, problem=str(error))
    return Choices(query, found, str(errors[0]) if errors else "")


def _listed(store: Store, among: Sequence[Ref] | None, errors: list[SmithError]) -> list[Choice]:
    named = {ref.session: ref.entry for ref in reversed(among or ())}
    return [
        Choice(
            Ref(info.session, named.get(info.session)),
            info.updated,
            info.cwd,
            info.source,
            info.name or info.title or "",
        )
        for info in store.list(among, on_error=errors.append)
    ]


def _ranked(store: Store, query: str, among: Sequence[Ref] | None, errors: list[SmithError]) -> list[Choice]:
    sessions = None if among is None else [ref.session for ref in among]
    words = [phrase or word for phrase, word in _WORD.findall(query)]
    choices = []
    for found in store.find(words, sessions, limit=_MOST_RANKED, on_error=errors.append):
        marked = tuple({found.snippet[start:stop] for start, stop in found.marks})
        choices.append(
            Choice(found.ref, found.time_ms, found.cwd, found.source, found.title or "", found.snippet, marked)
        )
    return choices


def preview_of(store: Store, choice: Choice, columns: int, height: int) -> Frame:
    """What the observer would show first."""
    try:
        with store.open(choice.ref, on_damage=lambda _: None) as reader:
            viewer = Viewer(store, reader, columns, height)
            viewer.open_at(choice.ref.entry, choice.matcher)
            return viewer.frame()
    except (SmithError, OSError) as error:
        return Frame(notice=str(error))
