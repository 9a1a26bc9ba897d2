"""smith-grep: the lines of recorded text that match a pattern."""

from __future__ import annotations

from ..core.errors import InputError
from ..store.grep import as_matches
from . import hints, inputs
from .flags import Command, Flag, count
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..search.matcher import Matcher
    from ..storage import Hit
    from ..store.grep import Search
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
        Flag("-A --after-context", "also print N lines after each match", "N", parse=count),
        Flag("-B --before-context", "also print N lines before each match", "N", parse=count),
        Flag("-C --context", "also print N lines on either side", "N", parse=count, default=0),
        Flag("-l --files-with-matches", "print only the id of each session that matches"),
        Flag("-c --count", "print each such id, a tab, and its number of matching lines"),
        Flag("-q --quiet", "print nothing, and stop at the first match"),
        Flag("-m --max-count", "at most N lines from each session", "N", parse=count),
        Flag("-n --limit", "at most N lines of output in all", "N", parse=count),
        inputs.KIND_FLAG,
        Flag("--tool", "only the calls and results of these tools, separated by commas", "NAME", commas=True),
        Flag("--exclude", "leave out these sessions", "SESSION", commas=True),
        *inputs.FILTER_FLAGS,
        Flag("--json", "print one JSON object for each line"),
    ],
)


def _plain(hits: list[Hit]) -> bytes:
    from ..render.safe import harmless_bytes

    parts: list[bytes] = []
    for hit in hits:
        prefix = f"\n{hit.session}:{hit.entry}:{hit.kind}{'-' if hit.is_context else ':'}".encode()
        parts += prefix, prefix.join(hit.lines)
    return harmless_bytes(b"".join(parts)[1:] + b"\n")


def _json(hits: list[Hit]) -> bytes:
    from ..render.jsonline import json_line

    return b"".join(json_line(match.to_json()) for match in as_matches(hits))


def _coloured(matcher: Matcher, hits: list[Hit]) -> bytes:
    from ..render.safe import harmless_bytes
    from ..render.text import KIND_COLOURS, paint

    parts = []
    for hit in hits:
        ref = paint(f"{hit.session}:{hit.entry}", "35", True)
        kind = paint(hit.kind, KIND_COLOURS.get(hit.kind, "39"), True)
        prefix = f"{ref}:{kind}{'-' if hit.is_context else ':'}".encode()
        for line in hit.lines:
            start, end = matcher.find(line) or (0, 0)
            before, match, after = map(harmless_bytes, (line[:start], line[start:end], line[end:]))
            parts.append(b"%b%b\x1b[1;31m%b\x1b[m%b\n" % (prefix, before, match, after))
    return b"".join(parts)


def _session_line(as_json: bool, **fields: object) -> bytes:
    if as_json:
        from ..render.jsonline import json_line

        return json_line(fields)
    return "\t".join(map(str, fields.values())).encode() + b"\n"


def _output(search: Search, arguments: Arguments, colour: bool) -> Iterator[bytes]:
    if arguments.count and not arguments.quiet:
        return (_session_line(arguments.json, session=session, count=lines) for session, lines in search.counts())
    if arguments.files_with_matches or arguments.quiet:
        return (_session_line(arguments.json, session=session) for session in search.sessions())
    if arguments.json:
        return search.map(_json)
    return search.map((lambda hits: _coloured(search.matcher, hits)) if colour else _plain)


def execute(arguments: Arguments, console: Console) -> int:
    inputs.at_most_one(arguments, "--files-with-matches", "--count")
    given, operands = arguments.regexp or arguments.operands[:1], arguments.operands[not arguments.regexp :]
    if not given:
        raise InputError("give a pattern (see smith-grep --help)")
    # As in grep, each line of a pattern is one.
    patterns = [line for text in given for line in inputs.as_utf8(text).split("\n")]
    store = inputs.open_store(arguments, console)
    search = store.search(
        patterns,
        inputs.given_refs(operands, console),
        ignore_case=arguments.ignore_case,
        fixed=arguments.fixed_strings,
        word=arguments.word_regexp,
        kinds=arguments.kind,
        tool=arguments.tool,
        where=inputs.chosen_filter(arguments),
        exclude=arguments.exclude,
        before=arguments.context if arguments.before_context is None else arguments.before_context,
        after=arguments.context if arguments.after_context is None else arguments.after_context,
        per_session=arguments.max_count,
        limit=arguments.limit,
        on_error=console.report,
    )
    found = False
    for text in _output(search, arguments, console.colour):
        if arguments.quiet:
            return 0
        console.write(text)
        if console.is_terminal or not found:
            console.flush()
        found = True
    if not found:
        hints.advise_if_empty(store, console)
    return 0 if found else 1


def main() -> None:
    run(COMMAND, execute)
