"""Finding a superset of the matching lines at vector speed, with Hyperscan in its byte mode.

Its Unicode mode compiles slowly, rejects \\b and is undefined on invalid UTF-8. So each character
becomes the bytes that it could be, and word boundaries are left to the confirming engine.
"""

from __future__ import annotations

import hyperscan

from .confirm import compile_source, source
from .syntax import ANCHOR, CHAR, CHOICE, MATCH, REPEAT, SEQUENCE, SET, Node

_ASCII = bytes(range(128)).replace(b"\n", b"")
_ANY_LEAD = r"\x80-\xff"
_LEAD_BYTES = {r"\d": r"\xd9\xdb\xdf\xe0\xe1\xea\xef\xf0", r"\s": r"\xc2\xe1\xe2\xe3"}
# Characters that fold to another's case, but that neither lower(), upper() nor title() of it gives.
_ODD_CASES = (
    "\u00b5\u017f\u0345\u0390\u03b0\u03c2\u03d0\u03d1\u03d5\u03d6\u03f0\u03f1\u03f4\u03f5\u1c80\u1c81\u1c82"
    "\u1c83\u1c84\u1c85\u1c86\u1c87\u1c88\u1e9b\u1e9e\u1fbe\u1fd3\u1fe3\u2126\u212a\u212b\ufb05\ufb06"
)


def case_variants(char: str) -> list[str]:
    folded = char.casefold()
    candidates = {char, char.lower(), *_ODD_CASES}
    candidates |= {change(form) for form in (char, folded) for change in (str.lower, str.upper, str.title)}
    return sorted(other for other in candidates if len(other) == 1 and other.casefold() == folded)


def _escaped(data: bytes) -> str:
    return "".join(f"\\x{byte:02x}" for byte in data)


def _set_bytes(node: Node) -> tuple[str, str]:
    """The ASCII members of a set, and the bytes with which its other members may start."""
    _, negated, members, ignore_case = node
    ascii = b"".join(compile_source(source((REPEAT, node, 1, None, False))).findall(_ASCII))
    leads = _ANY_LEAD if negated else r"\xc5\xe2" if ignore_case else ""
    for member in members:
        if isinstance(member, tuple):
            leads += _ANY_LEAD if member[1] > 127 else ""
        elif not member.startswith("[:") or member.startswith("[:^"):
            leads += _LEAD_BYTES.get(member, _ANY_LEAD)
    return _escaped(ascii), leads


def _source(node: Node, at_edge: bool = False) -> str:
    """Write the node in Hyperscan's syntax. At the pattern's edge, a repeat needs only its least count."""
    kind = node[0]
    if kind == MATCH:
        return _source(node[1], at_edge)
    if kind == CHOICE:
        return "(?:" + "|".join(_source(child, at_edge) for child in node[1]) + ")"
    if kind == SEQUENCE:
        last = len(node[1]) - 1
        whole = at_edge and not last
        return "".join(
            _source(child, whole or (at_edge and index in (0, last) and child[0] == REPEAT))
            for index, child in enumerate(node[1])
        )
    if kind == ANCHOR:
        return {"^": "^", "$": r"\r*$"}.get(node[1], "")
    if kind == REPEAT:
        _, child, least, most, _ = node
        most = least if at_edge else most
        if most is None and child[0] == SET:
            ascii, leads = _set_bytes(child)
            continuing = r"\x80-\xbf" if leads else ""
            return f"[{ascii}{leads}{continuing}]{{{least},}}"
        inner = _source(child)
        return f"(?:{inner}){{{least},{'' if most is None else most}}}" if inner and most != 0 else ""
    if kind == CHAR and node[1] != "\ufffd":
        variants = case_variants(node[1]) if node[2] else [node[1]]
        return "(?:" + "|".join(_escaped(char.encode("utf-8", "surrogateescape")) for char in variants) + ")"
    ascii, leads = _set_bytes(node) if kind == SET else ("", _ANY_LEAD)
    return "(?:" + "|".join([f"[{ascii}]"] * bool(ascii) + [rf"[{leads}][\x80-\xbf]{{0,3}}"] * bool(leads)) + ")"


class Prefilter:
    def __init__(self, database: hyperscan.Database) -> None:
        self._database = database

    def line_ends(self, text: bytes) -> list[int]:
        """The offset of the LF that ends each line that may match."""
        ends: list[int] = []
        self._database.scan(text, lambda _id, _start, end, _flags, _context: ends.append(end - 1))
        return ends


class LiteralPrefilter(Prefilter):
    """Finds the lines that hold any of many strings. Hyperscan compiles a list much faster than one long choice."""

    def line_ends(self, text: bytes) -> list[int]:
        ends = dict.fromkeys(text.find(b"\n", last) for last in super().line_ends(text))
        return [end for end in ends if end >= 0]


def compile_literals(literals: list[bytes], ignore_case: bool) -> Prefilter | None:
    """Compile a list of strings, or return None if Hyperscan finds it too large."""
    database = hyperscan.Database()
    try:
        database.compile([_escaped(text).encode() for text in literals], flags=hyperscan.HS_FLAG_CASELESS * ignore_case)
    except hyperscan.error:
        return None
    return LiteralPrefilter(database)


def compile_prefilter(tree: Node) -> Prefilter | None:
    """Compile the pattern, or return None if Hyperscan finds it too large."""
    database = hyperscan.Database()
    try:
        # Matching on to the line's end makes it one call back for each line, not for each match.
        database.compile([rf"(?:{_source(tree, True)})[^\n]*\n".encode()], flags=hyperscan.HS_FLAG_MULTILINE)
    except hyperscan.error:
        return None
    return Prefilter(database)
