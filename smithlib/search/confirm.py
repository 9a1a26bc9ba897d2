"""Deciding exactly whether a line matches, in linear time, with RE2."""

from __future__ import annotations

import re2

from ..core.errors import InputError
from .literals import leaves
from .syntax import ANCHOR, ANY, CHAR, CHOICE, MATCH, REPEAT, SEQUENCE, SET, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# RE2's own \w, \d and \s know only ASCII.
_UNICODE_CLASSES = {
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\w": r"\pL\pM\p{Nd}\p{Nl}\p{Pc}",
    r"\W": r"\pS\pZ\pC\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}",
    r"\s": r"\t-\r\x{85}\pZ",
    r"\S": r"\x00-\x08\x0e-\x1f!-\x{84}\x{86}-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}"
    r"\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}",
}
_ASCII_CLASSES = {r"\s": "[:space:]", r"\S": "[:^space:]"}


class _Guards(dict[int, str]):
    """A translation table that puts each character between two ASCII ones of its kind, since RE2's \\b needs ASCII."""

    def __missing__(self, code: int) -> str:
        from unicodedata import category

        kind = category(chr(code))
        guard = "w" if kind[0] in "LM" or kind in ("Nd", "Nl", "Pc") else "-"
        guarded = guard + chr(code) + guard
        if code < 0x10000:
            self[code] = guarded
        return guarded


_GUARDS = _Guards()


def source(node: Node, classes: dict[str, str] = _ASCII_CLASSES, guard: str = "") -> str:
    kind = node[0]
    if kind in (SEQUENCE, CHOICE):
        return "(?:" + ("|" if kind == CHOICE else "").join([source(child, classes, guard) for child in node[1]]) + ")"
    if kind == MATCH:
        return f"({source(node[1], classes, guard)})"
    if kind == REPEAT:
        _, child, least, most, lazy = node
        return f"(?:{source(child, classes, guard)}){{{least},{'' if most is None else most}}}{'?' * lazy}"
    if kind == ANCHOR:
        return str(node[1] if node[1] in "^$" else "\\" + node[1])
    if kind == CHAR:
        node = (SET, False, ((ord(node[1]),) * 2,), node[2])
    _, negated, members, ignore_case = node
    inside = "".join(
        classes.get(member, member) if isinstance(member, str) else "\\x{{{:x}}}-\\x{{{:x}}}".format(*member)
        for member in members
    )
    atom = f"[{'^' * negated}{inside}]" if members else "."
    return guard + (f"(?i:{atom})" if ignore_case else atom) + guard


def compile_source(text: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 64 << 20
    try:
        return re2.compile(text.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        if reason.startswith("invalid character class range"):  # real ranges were checked when parsed
            reason = f"unknown class{reason.partition(':')[2]}: use a category (Lu) or a script (Greek)"
        raise InputError(f"bad pattern: {reason}") from None


class Confirmer:
    """Finds a pattern in one line. `tree` holds one MATCH node, whose span is reported."""

    def __init__(self, tree: Node) -> None:
        self._tree = tree
        self._has_boundary = any(leaf[0] == ANCHOR and leaf[1] in "bB" for leaf in leaves(tree))
        self._compiled: dict[tuple[bool, bool, bool], Any] = {}
        self._regex(True, False, False)

    def _regex(self, ascii: bool, cut_before: bool, cut_after: bool) -> Any:
        regex = self._compiled.get((ascii, cut_before, cut_after))
        if regex is None:
            # Asking for a character beside the match keeps ^, $ and \b from seeing an end that is none.
            tree = (SEQUENCE, [ANY] * cut_before + [self._tree] + [ANY] * cut_after)
            if ascii:
                text = source(tree)
            elif self._has_boundary:
                text = "^(?:...)*?" + source(tree, _UNICODE_CLASSES, ".")
            else:
                text = source(tree, _UNICODE_CLASSES)
            regex = self._compiled[ascii, cut_before, cut_after] = compile_source(text)
        return regex

    def find(self, line: bytes, cut_before: bool = False, cut_after: bool = False) -> tuple[int, int] | None:
        """Return the span of the first match. The cuts say that `line` is only part of one."""
        if line.isascii():
            match = self._regex(True, cut_before, cut_after).search(line)
            return match.span(1) if match else None
        text = line.decode(errors="replace")
        subject = (text.translate(_GUARDS) if self._has_boundary else text).encode()
        match = self._regex(False, cut_before, cut_after).search(subject)
        if not match:
            return None
        start, end = (
            len(subject[:at].decode(errors="ignore")) // (3 if self._has_boundary else 1) for at in match.span(1)
        )
        text = line.decode(errors="surrogateescape")
        return len(text[:start].encode(errors="surrogateescape")), len(text[:end].encode(errors="surrogateescape"))
