"""What commands take in alike: refs from arguments and stdin, filters, kinds, and lists in files."""

from __future__ import annotations

import os

from ..core.errors import InputError
from ..core.model import KINDS, Ref
from ..core.refs import parse_line, parse_ref
from ..core.times import to_ms
from ..store.api import Store
from ..store.filters import SOURCES, Filter
from .flags import Flag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from .console import Console
    from .flags import Arguments

    Parse = Callable[[str], Ref | None]

_LONGEST_LINE = 256 << 20


KIND_FLAG = Flag("-k --kind", "only entries of these kinds, separated by commas", "KIND", choices=KINDS, commas=True)
TIME_FLAGS = (
    Flag("--since", "only from this time on: 7d, 2h, today, or an ISO date or time", "WHEN", parse=to_ms),
    Flag(
        "--until",
        "only up to this time; a bare date includes that day",
        "WHEN",
        parse=lambda text: to_ms(text, True),
    ),
)
FILTER_FLAGS = (
    Flag("--cwd", "only sessions that worked in this folder or below", "DIR"),
    Flag("--branch", "only sessions on this git branch", "NAME"),
    Flag("--source", "only sessions from these tools, such as claude,codex", "TOOL", choices=SOURCES, commas=True),
    Flag("--touched", "only sessions that changed this file", "PATH"),
    *TIME_FLAGS,
)


def open_store(arguments: Arguments, console: Console) -> Store:
    """The store as a command line names it. Not for a server, whose refs nobody types."""
    return Store(arguments.dir, for_command=True, on_skipped=console.report)


def as_utf8(argument: str) -> str:
    """An argument as sessions would spell it. They are UTF-8, whatever the locale is."""
    return os.fsencode(argument).decode("utf-8", "surrogateescape")


def chosen_filter(arguments: Arguments) -> Filter:
    return Filter(**{flag.attribute: getattr(arguments, flag.attribute) for flag in FILTER_FLAGS})


def at_most_one(arguments: Arguments, *flags: str) -> None:
    values = {flag: getattr(arguments, flag.lstrip("-").replace("-", "_")) for flag in flags}
    given = [flag for flag, value in values.items() if value is not None and value is not False]
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} cannot be used together")


def given_refs(operands: Sequence[str], console: Console) -> Iterator[Ref] | None:
    """None if there are no operands. A bad ref is reported, and the rest still come."""
    return (ref for batch in ref_batches(operands, console) for ref in batch) if operands else None


def operands_or_stdin(arguments: Arguments, command: str) -> Sequence[str]:
    if not arguments.operands and os.isatty(0):
        raise InputError(f"name a session, or pipe refs in (see {command} --help)")
    return arguments.operands or ["-"]


def ref_batches(
    operands: Sequence[str], console: Console, on_line: Callable[[str], None] | None = None
) -> Iterator[list[Ref]]:
    """Refs as they arrive: nothing waits for more input while a batch is in hand. `on_line` sees each line of stdin."""
    for operand in operands:
        for lines, parse in _stdin_lines() if operand == "-" else [([operand], parse_ref)]:
            batch, same_entry = [], "\0"
            for line in lines:
                if on_line and operand == "-":
                    on_line(line)
                if line.startswith(same_entry):  # most lines from smith-grep are
                    continue
                try:
                    if ref := parse(line):
                        batch.append(ref)
                        same_entry = f"{ref}:" if ref.entry else "\0"
                except InputError as error:
                    console.report(error)
            yield batch


def _stdin_lines() -> Iterator[tuple[list[str], Parse]]:
    """Records that end in NUL, as from smith-ls -0, are whole refs, spaces and all."""
    from ..core.parallel import widen_pipe

    widen_pipe(0)
    pending = bytearray()
    separator = b""
    while True:
        data = os.read(0, 1 << 20)
        separator = separator or (
            b"\0" if data.endswith(b"\0") or b".smith\0" in data else b"\n" if b"\n" in data else b""
        )
        end = len(pending) + data.rfind(separator or b"\n") + 1 if data else len(pending)
        complete = end > len(pending) or not data
        pending += data
        if complete:
            text = pending[:end].decode("utf-8", "surrogateescape")
            del pending[:end]
            if "\x1b" in text and separator != b"\0":  # as after grep --color=always
                import re

                text = re.sub(r"\x1b\[[0-9;:]*[mK]", "", text)
            if separator == b"\0":
                yield text.split("\0"), _whole
            else:
                yield text.replace("\r", "\n").split("\n"), parse_line
        if len(pending) > _LONGEST_LINE:
            raise InputError(f"a line of input is longer than the limit of {_LONGEST_LINE >> 20} MiB")
        if not data:
            return


def _whole(record: str) -> Ref | None:
    return Ref(record.strip("\n")) if record.strip() else None


def listed_strings(path: str) -> list[str]:
    """The lines of a file, trimmed, without the blank ones."""
    with open(0 if path == "-" else path, encoding="utf-8-sig", errors="surrogateescape") as file:
        strings = [text for line in file if (text := line.strip())]
    if any("\0" in text for text in strings):
        raise InputError(f"{path}: holds NUL bytes; if it is UTF-16, save it as UTF-8")
    if not strings:
        raise InputError(f"{path}: lists no strings")
    return list(dict.fromkeys(strings))
