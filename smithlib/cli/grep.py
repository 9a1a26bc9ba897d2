"""smith-grep: the lines of recorded text that match a pattern."""

from __future__ import annotations

import os

from ..core.errors import InputError
from ..core.model import iso_time
from ..store.api import Store
from . import inputs
from .flags import Command, Flag, count
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..search.scan import Hit
    from ..store.grep import Present
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-grep",
    "search the text of sessions",
    ["[OPTION...] PATTERN [REF...]", "[OPTION...] -e PATTERN... [REF...]"],
    [
        Flag("-e --regexp", "a pattern; with several, a line may match any", "PATTERN", repeat=True),
        Flag("-i --ignore-case", "ignore case"),
        Flag("-E --extended-regexp", "changes nothing: patterns are always extended"),
        Flag("-F --fixed-strings", "take patterns as plain text"),
        Flag("-w --word-regexp", "match only whole words"),
        Flag("-l --files-with-matches", "print only the id of each session that matches"),
        Flag("-c --count", "print each such id, a tab, and its number of matching lines"),
        Flag("-q --quiet", "print nothing, and stop at the first match"),
        Flag("-m --max-count", "at most N lines from each session", "N", parse=count),
        Flag("-n --limit", "at most N lines of output in all", "N", parse=count),
        inputs.KIND_FLAG,
        Flag("--tool", "only the calls and results of this tool", "NAME"),
        Flag("--exclude", "leave out this session", "SESSION", repeat=True),
        *inputs.FILTER_FLAGS,
        Flag("--json", "print one JSON object for each line"),
    ],
)

_UNLIMITED = 1 << 62


def _plain(session: str, hits: list[Hit]) -> bytes:
    from ..render.safe import harmless_bytes

    label = session.encode()
    parts: list[bytes] = []
    for number, kind, _, lines in hits:
        prefix = b"\n%b:%d:%b:" % (label, number, kind.encode())
        parts += prefix, prefix.join(lines)
    return harmless_bytes(b"".join(parts)[1:] + b"\n")


def _json(session: str, hits: list[Hit]) -> bytes:
    from ..render.jsonline import json_line

    return b"".join(
        json_line(
            {
                "ref": f"{session}:{number}",
                "session": session,
                "entry": number,
                "kind": kind,
                "time": iso_time(time_ms),
                "line": line.decode("utf-8", "surrogateescape"),
            }
        )
        for number, kind, time_ms, lines in hits
        for line in lines
    )


def _coloured(patterns: list[str], options: dict[str, bool]) -> Present:
    from ..render.safe import harmless_bytes
    from ..render.text import KIND_COLOURS, paint
    from ..search.matcher import Matcher

    matcher = Matcher(patterns, **options)

    def present(session: str, hits: list[Hit]) -> bytes:
        parts = []
        for number, kind, _, lines in hits:
            prefix = f"{paint(f'{session}:{number}', '35', True)}:{paint(kind, KIND_COLOURS.get(kind, '39'), True)}:"
            for line in lines:
                start, end = matcher.find(line) or (0, 0)
                before, match, after = map(harmless_bytes, (line[:start], line[start:end], line[end:]))
                parts.append(b"%b%b\x1b[1;31m%b\x1b[m%b\n" % (prefix.encode(), before, match, after))
        return b"".join(parts)

    return present


def _print_lines(batches: Iterable[tuple[str, int, bytes]], per_session: int, limit: int, console: Console) -> bool:
    current, room = None, 0
    for session, lines, text in batches:
        first = current is None
        if session != current:
            current, room = session, per_session
        if (shown := min(lines, room, limit)) < lines:
            text = text[: len(text) - len(text.split(b"\n", shown)[-1])]
        console.write(text)
        if console.is_terminal or first:
            console.flush()
        room, limit = room - shown, limit - shown
        if not limit:
            break
    return current is not None


def _print_sessions(
    batches: Iterable[tuple[str, int, None]],
    per_session: int,
    limit: int,
    arguments: Arguments,
    console: Console,
) -> bool:
    from itertools import groupby, islice

    found = False
    for session, group in islice(groupby(batches, lambda batch: batch[0]), limit):
        if arguments.quiet:
            return True
        found, value = True, {"session": session}
        lines = min(sum(batch[1] for batch in group), per_session) if arguments.count else None
        if arguments.json:
            from ..render.jsonline import json_line

            console.write(json_line(value if lines is None else value | {"count": lines}))
        else:
            console.line(session if lines is None else f"{session}\t{lines}")
        if console.is_terminal:
            console.flush()
    return found


def execute(arguments: Arguments, console: Console) -> int:
    inputs.at_most_one(arguments, "--files-with-matches", "--count")
    given, operands = arguments.regexp or arguments.operands[:1], arguments.operands[not arguments.regexp :]
    if not given:
        raise InputError("give a pattern (see smith-grep --help)")
    # As in grep, each line of a pattern is one. Sessions are UTF-8 whatever the locale is.
    patterns = [line for text in given for line in os.fsencode(text).decode("utf-8", "surrogateescape").split("\n")]
    options = {
        "ignore_case": arguments.ignore_case,
        "fixed": arguments.fixed_strings,
        "word": arguments.word_regexp,
    }
    per_session, limit = (_UNLIMITED if n is None else n for n in (arguments.max_count, arguments.limit))
    only_sessions = arguments.files_with_matches or arguments.count or arguments.quiet
    present: Present | None
    if only_sessions:
        present, enough = None, per_session if arguments.count else 1
    else:
        present = _json if arguments.json else _coloured(patterns, options) if console.colour else _plain
        enough = min(per_session, limit)
    batches = Store(arguments.dir).search(
        patterns,
        inputs.given_refs(operands, console),
        present,
        kinds=inputs.chosen_kinds(arguments),
        tool=arguments.tool,
        where=inputs.chosen_filter(arguments),
        exclude=arguments.exclude,
        per_session=enough,
        on_error=console.report,
        **options,
    )
    if not (per_session and limit):
        return 1
    if only_sessions:
        return int(not _print_sessions(batches, per_session, limit, arguments, console))
    return int(not _print_lines(batches, per_session, limit, console))


def main() -> None:
    run(COMMAND, execute)
