"""The six tools. Each class is a tool's description and parameters, and says which call of Store answers it."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from ..core.errors import InputError, SmithError
from ..core.model import KINDS, Ref
from ..core.refs import parse_ref
from ..render.about import project_of
from ..render.safe import one_line
from ..render.text import local_time
from ..store import transcripts
from ..store.filters import SOURCES
from ..store.find import Found
from .answers import FRAME_BYTES, NOTICE, excerpt, page, safe
from .remasking import RemaskingDiffer, open_remasking
from .scope import Scope

_GAPS = "[If anything was left out or cut, read the ref named there, or pass offset=0 to get it all in pages.]\n"

Errors = list[SmithError]
Path = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Count = Annotated[int, Field(ge=0, le=1 << 40)]


def _day(time_ms: int) -> str:
    return local_time(time_ms, "%Y-%m-%d")


class Filters(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not pass unnoticed

    cwd: Path | None = Field(None, description="Only sessions that worked in this folder or below it")
    source: str | None = Field(None, description=f"Only sessions of these tools, joined by commas: {','.join(SOURCES)}")
    branch: str | None = Field(None, description="Only sessions on this git branch")
    touched: Path | None = Field(None, description="Only sessions that changed this file")
    since: str | None = Field(None, description="Only from this time on, such as 7d or 2026-03-01")
    until: str | None = Field(None, description="Only up to this time")

    @property
    def filters(self) -> dict[str, Any]:
        """Those that were given. Models often send an empty string for a parameter that they do not use."""
        given = {name: value for name in Filters.model_fields if (value := getattr(self, name))}
        return given | ({"source": _choices(self.source, SOURCES)} if self.source else {})


def _choices(text: str, known: tuple[str, ...]) -> list[str]:
    chosen = text.lower().replace(",", " ").split()
    if unknown := set(chosen) - set(known):
        raise InputError(f"{unknown.pop()!r} is not one of {', '.join(known)}")
    return chosen


class Tool(Filters):
    max_bytes: int = Field(8000, ge=1000, le=4 << 20, description="The most that the answer may take")
    offset: Count | None = Field(None, description="Where to go on, as the last answer said")

    @abstractmethod
    def pieces(self, scope: Scope, errors: Errors) -> Iterator[str]:
        """The whole answer, in whole lines. A session that cannot be read is added to `errors`."""

    def answer(self, scope: Scope) -> str:
        errors: Errors = []
        pieces = (safe(scope.masker, piece) for piece in self.pieces(scope, errors))
        text = page(pieces, self.offset or 0, self.max_bytes)
        if not text:
            text = "[Nothing was found in this project's sessions.]\n" if scope.project else "[Nothing was found.]\n"
        return NOTICE + text + ("[Part of the history could not be read; smith-verify says which.]\n" if errors else "")


class Find(Tool):
    """Find past sessions from a few remembered words, best first. Each line has the ref of the best entry, the date,
    the project, the title and a snippet. Pass the ref to `read`."""

    query: str = Field(description='Words in any order or form, which need not all be there; "quotes" make a phrase')
    limit: int = Field(10, ge=1, le=1000, description="How many sessions to give")

    def pieces(self, scope: Scope, errors: Errors) -> Iterator[str]:
        words = [phrase or word for phrase, word in re.findall(r'"([^"]+)"|(\S+)', self.query)]
        where = scope.where(self.filters)
        found = scope.store.find(words, limit=self.limit + 1, where=where, on_error=errors.append)
        for each in found[: self.limit]:
            snippet = _snippet(scope, each, errors)
            fields = str(each.ref), _day(each.time_ms), project_of(each.cwd), each.title or "", snippet
            yield "  ".join(map(one_line, fields)) + "\n"
        if len(found) > self.limit:
            yield "[More sessions match, less well: call again with a larger limit.]\n"


def _snippet(scope: Scope, found: Found, errors: Errors) -> str:
    """The snippet, made anew if masking changes its entry: the first one could show part of a secret."""
    with open_remasking(scope.store, scope.masker, found.ref, errors.append) as reader:
        lines = reader.changed_lines(found.entry) if found.entry else None
    if lines is None:
        return str(found.snippet)
    words = [found.snippet[start:end].encode(errors="replace") for start, end in found.marks]
    return next((excerpt(line, line.index(word)) for word in words for line in lines if word in line), "")


class Grep(Tool):
    """Find lines in past sessions by a regular expression, in prompts, replies, tool calls and their output. The newest
    session comes first, and each line is REF:KIND:TEXT. Use it for an exact identifier, command or error."""

    pattern: str = Field(description="A regular expression in RE2's syntax")
    ignore_case: bool = False
    fixed: bool = Field(False, description="Take the pattern as plain text")
    kind: str = Field("", description=f"Only entries of these kinds, joined by commas: {','.join(KINDS)}")
    tool: str | None = Field(None, description="Only the calls and results of this tool, such as Bash")
    ref: str | None = Field(None, description="Only this session or range of entries")

    def pieces(self, scope: Scope, errors: Errors) -> Iterator[str]:
        search = scope.store.search(
            self.pattern,
            [scope.resolve(self.ref, self.filters)] if self.ref else None,
            ignore_case=self.ignore_case,
            fixed=self.fixed,
            kinds=_choices(self.kind, KINDS),
            tool=self.tool or None,
            where=scope.where(self.filters, with_own=bool(self.ref)),
            on_error=errors.append,
        )
        for (ref, kind), matches in groupby(search.matches(), lambda match: (match.ref, match.kind)):
            with open_remasking(scope.store, scope.masker, ref, errors.append) as reader:
                lines = reader.changed_lines(ref.entry or 0)
            for line in lines or (match.line.encode(errors="surrogateescape") for match in matches):
                if span := search.matcher.find(line):
                    yield f"{ref}:{kind}:{excerpt(line, span[0])}\n"


class Read(Tool):
    """Read a past session, or part of it. A whole session comes in brief: prompts and replies, and one line for each
    tool call. What does not fit is named by refs, which you can read in turn."""

    ref: str = Field(description="A session ID, an entry ID:N, or entries ID:N-M")
    context: Count | None = Field(None, description="Entries to show on either side; by default 2 around one entry")
    brief: bool | None = Field(None, description="Leave out tool output; by default only for a whole session")

    def pieces(self, scope: Scope, errors: Errors) -> Iterator[str]:
        ref = scope.resolve(self.ref, self.filters)
        is_one_entry = ref.entry is not None and ref.last is None and self.offset is None
        read = partial(
            transcripts.read,
            partial(open_remasking, scope.store, scope.masker),
            ref,
            brief=ref.entry is None if self.brief is None else self.brief,
            context=2 * is_one_entry if self.context is None else self.context,
            kinds=_worth_showing_around(scope, ref) if is_one_entry else (),
            on_error=errors.append,
        )
        if self.offset is not None:
            yield read()
            return
        yield read(budget=self.max_bytes - FRAME_BYTES - len(_GAPS))
        yield _GAPS


def _worth_showing_around(scope: Scope, ref: Ref) -> list[str]:
    """The kinds of entry to show. A tool's standing instructions would fill the answer, unless they were asked for."""
    with scope.store.open(ref) as reader:
        _, named = reader.link(ref.entry or 0)
    return [kind for kind in KINDS if kind == named or kind != "system"]


class List(Tool):
    """List past sessions, the latest first. Each line has the id, the time, the tool, the project, the git branch, the
    number of entries and the title."""

    limit: Count | None = Field(None, description="At most this many sessions")

    def pieces(self, scope: Scope, errors: Errors) -> Iterator[str]:
        for info in scope.store.list(where=scope.where(self.filters), limit=self.limit, on_error=errors.append):
            when, size = local_time(info.updated, "%Y-%m-%d %H:%M"), f"{info.entries} entries"
            fields = info.session, when, info.source, project_of(info.cwd), info.branch, size, info.name or info.title
            yield "  ".join(one_line(field or "-") for field in fields) + "\n"


class Diff(Tool):
    """Show the changes that a past session, or some of its entries, made to files, as unified diffs. Each is headed by
    the ref of the entry that made it."""

    ref: str = Field(description="A session ID, an entry ID:N, or entries ID:N-M")
    path: Path | None = Field(None, description="Only this file or folder")
    stat: bool = Field(False, description="Give only the paths and the numbers of lines")

    def pieces(self, scope: Scope, errors: Errors) -> Iterator[str]:
        ref, where = scope.resolve(self.ref, self.filters), scope.where(self.filters, with_own=True)
        place = scope.store.locate(ref)
        ranges = {place.path: [(ref.entry, ref.last or ref.entry)]} if ref.entry else {}
        differ = RemaskingDiffer(scope.store.catalog, scope.masker, errors.append)
        for patch in differ.patches([place], ranges, self.path or None, where):
            doubt = f"  (inexact: {patch.inexact})" if patch.inexact else ""
            yield one_line(f"{patch.ref}  {patch.path}  +{patch.added} -{patch.removed}{doubt}") + "\n"
            if not self.stat:
                yield patch.diff


class Blame(Tool):
    """Tell which past session wrote the lines of a file as it is now. Each line has the ref of the change, the date,
    the ref of the prompt that led to it, the line's number and its text. Lines that no session wrote are left out."""

    path: Path = Field(description="FILE, FILE:LINE or FILE:FIRST-LAST")

    def pieces(self, scope: Scope, errors: Errors) -> Iterator[str]:
        place = parse_ref(self.path)
        scope.check_file(place.session)
        first, last = 1 if place.entry is None else place.entry, place.last or place.entry
        where = scope.where(self.filters, with_own=True)  # or else a line would go to a session that did not write it
        lines = scope.store.blame(place.session, first, last, where=where, on_error=errors.append)
        # Masked together, since a key spans several lines.
        texts = scope.masker.value([each.text for each in lines])
        for each, text in zip(lines, texts, strict=True):
            yield f"{each.ref}  {_day(each.time_ms)}  prompt {each.prompt or '-'}  {each.line}: {text}\n"


TOOLS: dict[str, type[Tool]] = {tool.__name__.lower(): tool for tool in (Find, Grep, Read, List, Diff, Blame)}
