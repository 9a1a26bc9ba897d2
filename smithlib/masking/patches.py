"""The difference between masked content and its original, from which the original can be made again.

Content is a tree of JSON values and bytes. An edit names its place by a path and its values by their
position in a table, so a secret that occurs many times is kept once.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..core.errors import DamageError
from ..core.model import Draft
from .escapes import COLOUR
from .patterns import regex
from .spans import PLACEHOLDER, decode, encode
from .trees import Rebuilder, joined

_GAP = rb'%s(?:%s)*+"?' % (PLACEHOLDER, COLOUR)  # a pattern that starts with a literal is found far sooner
FILL, REPLACE, RENAME = range(3)


class Edit(NamedTuple):
    """FILL gives a value for each placeholder of a string, REPLACE one for the whole, and RENAME pairs of keys."""

    path: list[str | int]
    action: int
    values: list[int]


class Patch(NamedTuple):
    table: list[Any]
    edits: list[Edit]


def make_patch(masked: Any, original: Any) -> Patch:
    """The two trees must have the same shape, with the keys of each object in the same order."""
    table: dict[Any, int] = {}
    edits = [
        Edit(path, action, [table.setdefault(value, len(table)) for value in values])
        for path, action, values in _differences(masked, original, [])
    ]
    return Patch(list(table), edits)


def _differences(masked: Any, original: Any, path: list[Any]) -> Iterator[tuple[list[Any], int, list[Any]]]:
    if masked is original:
        return
    if isinstance(masked, dict):
        renamed = []
        for key, original_key in zip(masked, original, strict=True):
            yield from _differences(masked[key], original[original_key], [*path, key])
            renamed += [key, original_key] if key != original_key else []
        if renamed:
            yield path, RENAME, renamed
    elif isinstance(masked, list | tuple):
        for index, items in enumerate(zip(masked, original, strict=True)):
            yield from _differences(*items, [*path, index])
    elif masked != original:
        gaps = _gaps(_as_bytes(masked), _as_bytes(original)) if isinstance(original, str | bytes) else None
        yield (path, FILL, gaps) if gaps else (path, REPLACE, [original])


def _as_bytes(text: str | bytes) -> bytes:
    return encode(text) if isinstance(text, str) else text


def _between_gaps(masked: bytes) -> list[bytes]:
    """Split at each placeholder, with what masking may have put beside it: colours, or quotes in place of a number."""
    *pieces, last = regex(_GAP).split(masked)
    return [*(piece.removesuffix(b'"') for piece in pieces), last]


def _gaps(masked: bytes, original: bytes) -> list[bytes] | None:
    """Return what `original` has in place of each placeholder, or None if the two differ elsewhere too."""
    first, *rest = _between_gaps(masked)
    if not rest or not original.startswith(first) or not original.endswith(rest[-1], len(first)):
        return None
    gaps, at, stop = [], len(first), len(original) - len(rest[-1])
    for between in rest[:-1]:
        if (end := original.find(between, at, stop)) < 0:
            return None
        gaps.append(original[at:end])
        at = end + len(between)
    return [*gaps, original[at:stop]]


def apply_patch(masked: list[Any], patch: Patch) -> list[Any]:
    """Return the original. `masked` is not changed."""
    tree: list[Any] = Rebuilder().copy(masked)
    try:
        for path, action, values in patch.edits:
            parent: Any = tree
            for step in path[:-1]:
                parent = parent[step]
            parent[path[-1]] = _edited(parent[path[-1]], action, [patch.table[index] for index in values])
    except (LookupError, TypeError, ValueError):
        raise DamageError("sealed values do not fit the text that they belong to") from None
    return tree


def _edited(item: Any, action: int, values: list[Any]) -> Any:
    if action == REPLACE:
        return values[0]
    if action == RENAME:
        names = dict(zip(values[::2], values[1::2], strict=True))
        return {names.get(key, key): value for key, value in item.items()}
    pieces = zip(_between_gaps(_as_bytes(item)), [*values, b""], strict=True)
    filled = b"".join(piece + value for piece, value in pieces)
    return decode(filled) if isinstance(item, str) else filled


def tree_of(draft: Draft) -> list[Any]:
    """Lay a draft out as its meta, followed by the fields of each block."""
    return [draft.meta, *([getattr(block, name) for name in block.__match_args__] for block in draft.blocks)]


def text_of(tree: list[Any]) -> bytes:
    """Return all the strings of a draft's tree in one piece."""
    return joined([tree[0], *(field for block in tree[1:] for field in block)])


def draft_of(tree: list[Any], like: Draft) -> Draft:
    blocks = [type(block)(*fields) for block, fields in zip(like.blocks, tree[1:], strict=True)]
    return Draft(like.kind, blocks, tree[0])
