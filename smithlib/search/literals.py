"""The literals that every match of a pattern must hold: what the vocabulary and the quick scan look for."""

from __future__ import annotations

from .syntax import ANCHOR, CHAR, CHOICE, MATCH, REPEAT, SEQUENCE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .syntax import Node

_MAX_ALTERNATIVES = 64


def _plain(node: Node) -> bytes | None:
    """The bytes of a character that matches only itself, ASCII case aside."""
    if node[0] != CHAR:
        return None
    _, char, ignore_case = node
    # U+FFFD also stands for invalid bytes, and the index folds no case beyond ASCII.
    if char == "\ufffd" or (ignore_case and not char.isascii() and not char.lower() == char.upper() == char):
        return None
    return bytes(char.encode("utf-8", "surrogateescape"))


def leaves(node: Node) -> Iterator[Node]:
    if node[0] in (SEQUENCE, CHOICE):
        for child in node[1]:
            yield from leaves(child)
    elif node[0] in (REPEAT, MATCH):
        yield from leaves(node[1])
    else:
        yield node


def exact(node: Node) -> list[bytes] | None:
    """Every string that the node matches, if they are few and it asks for nothing else."""
    if node[0] == CHOICE:
        branches = [exact(branch) for branch in node[1]]
        return None if None in branches else [text for branch in branches for text in branch or ()]
    if node[0] == REPEAT and node[2:4] == (0, 1):
        return exact((CHOICE, [node[1], (SEQUENCE, [])]))
    if node[0] == SEQUENCE:
        strings = [b""]
        for child in node[1]:
            endings = exact(child)
            if endings is None or len(strings) * len(endings) > _MAX_ALTERNATIVES:
                return None
            strings = [start + ending for start in strings for ending in endings]
        return strings
    return None if (char := _plain(node)) is None else [char]


def required(node: Node) -> list[list[bytes]]:
    """Clauses that must all hold. One holds if the line has any of its strings."""
    if (strings := exact(node)) is not None:
        return [strings] if all(strings) else []
    if node[0] == MATCH or (node[0] == REPEAT and node[2]):
        return required(node[1])
    if node[0] == CHOICE:
        branches = [strongest(required(branch)) for branch in node[1]]
        return [[text for branch in branches for text in branch]] if all(branches) else []
    if node[0] != SEQUENCE:
        return []
    clauses, run = [], b""
    for child in node[1]:
        if (char := _plain(child)) is not None:
            run += char
        elif child[0] != ANCHOR:
            clauses += [[run], *required(child)]
            run = b""
    return [clause for clause in (*clauses, [run]) if all(clause)]


def strongest(clauses: list[list[bytes]]) -> list[bytes]:
    return max(clauses, key=lambda clause: (min(map(len, clause)), -len(clause)), default=[])
