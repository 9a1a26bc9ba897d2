"""The lines that smith-grep found, taken from its output along with their refs, so that no cut hides them."""

from __future__ import annotations

from ..core.errors import InputError
from ..core.model import KINDS
from ..core.refs import parse_line
from . import inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ..core.model import Ref
    from .console import Console


def quoted_line(line: str) -> str:
    """The recorded text in a line of smith-grep's output, or nothing if the line is not one."""
    if line.lstrip("\ufeff \t").startswith("{"):
        import json

        quote = json.loads(line.lstrip("\ufeff")).get("line")
        return quote if isinstance(quote, str) else ""
    rest = line.split(":", 2)[-1]
    return next((rest[len(kind) + 1 :] for kind in KINDS if rest.startswith((f"{kind}:", f"{kind}-"))), "")


def quoting_batches(operands: Sequence[str], console: Console, quotes: dict[Ref, list[str]]) -> Iterator[list[Ref]]:
    """Batches of refs, with their lines put in `quotes`. A session waits until all of its lines have come."""

    def note(line: str) -> None:
        try:
            if (ref := parse_line(line)) and ref.entry and (quote := quoted_line(line)).strip():
                quotes.setdefault(ref, []).append(quote)
        except InputError:
            pass  # reported where the ref is read

    held: list[Ref] = []
    for batch in inputs.ref_batches(operands, console, note):
        held += batch
        start = len(held)
        while start and held[start - 1].session == held[-1].session and held[start - 1] in quotes:
            start -= 1
        yield held[:start]
        del held[:start]
    yield held
