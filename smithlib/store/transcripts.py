"""What smith-cat prints, as a string for programs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ..core.errors import InputError, SmithError, raise_error
from ..core.model import KINDS, Ref
from ..core.refs import parse_ref
from ..render.formats import FORMATS, Style
from .budget import fit
from .reading import Reading
from .selection import Selection

if TYPE_CHECKING:
    from .reading import Open

RefLike = Ref | str | os.PathLike[str]


def read(
    open: Open,
    refs: RefLike | Iterable[RefLike],
    *,
    format: str = "text",
    brief: bool = False,
    full: bool = False,
    budget: int | None = None,
    max_bytes: int | None = None,
    context: int = 0,
    tail: int | None = None,
    kinds: Sequence[str] = (),
    quotes: Mapping[RefLike, Sequence[str]] | None = None,
    on_error: Callable[[SmithError], None] = raise_error,
) -> str:
    """What smith-cat prints for the refs. The options are its flags; `quotes` has lines that no cut may hide."""
    kinds = [kinds] if isinstance(kinds, str) else kinds
    for name, choices in [(format, FORMATS), *((kind, KINDS) for kind in kinds)]:
        if name not in choices:
            raise InputError(f"{name!r} is not one of {', '.join(choices)}")
    if any(number and number < 0 for number in (budget, max_bytes, context, tail)):
        raise InputError("a budget, a number of bytes or a number of entries cannot be negative")
    parsed = [parse_ref(ref) for ref in ([refs] if isinstance(refs, Ref | str | os.PathLike) else refs)]
    renderer = FORMATS[format].renderer(Style(is_brief=brief, is_full=full))
    lines = {parse_ref(ref): [*quoted] for ref, quoted in (quotes or {}).items()}
    selection = Selection(context=context, is_brief=brief, tail=tail, kinds=kinds)
    reading = Reading(open, selection, renderer, max_bytes, lines)
    output = bytearray()
    for piece in reading.pieces(parsed) if budget is None else fit(reading, parsed, budget):
        if isinstance(piece, bytes):
            output += piece
        else:
            on_error(piece)
    return (output + (reading.closing() if budget is None else b"")).decode("utf-8", "surrogateescape")
