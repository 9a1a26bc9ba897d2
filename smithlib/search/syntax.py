"""Ripgrep's pattern syntax, parsed into a tree from which each engine's pattern and the literals derive."""

from __future__ import annotations

from ..core.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Node = tuple["Any", ...]
# (CHAR, character, ignore case)    (SET, negated, members, ignore case)    (ANCHOR, one of ^ $ b B)
# (SEQUENCE, nodes)    (CHOICE, nodes)    (REPEAT, node, least, most or None, lazy)    (MATCH, node)
# A set's member is a pair of code points, or a class as written: \d, \p{Greek}, [:alpha:].
CHAR, SET, ANCHOR, SEQUENCE, CHOICE, REPEAT, MATCH = range(7)

ANY: Node = (SET, True, (), False)
_CONTROLS = {"t": "\t", "r": "\r", "f": "\f", "v": "\v", "a": "\a", "n": "\n"}
_HEX_DIGITS = {"x": 2, "u": 4, "U": 8}
_MAX_DEPTH = 100
_MAX_REPEAT = 1000


def literal(text: str, ignore_case: bool) -> Node:
    return SEQUENCE, [(CHAR, char, ignore_case) for char in text]


def parse(pattern: str, ignore_case: bool) -> Node:
    parser = _Parser(pattern, ignore_case)
    tree = parser.choice(0)
    if parser.at < len(pattern):
        raise parser.error("unmatched )")
    return tree


class _Parser:
    def __init__(self, pattern: str, ignore_case: bool) -> None:
        self.pattern = pattern
        self.at = 0
        self.flags = {"i"} if ignore_case else set()

    def error(self, problem: str) -> InputError:
        shown = self.pattern if len(self.pattern) < 80 else self.pattern[:77] + "..."
        return InputError(f"bad pattern '{shown}': {problem} at character {max(self.at, 1)} (-F takes it as text)")

    def take(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def next(self, missing: str) -> str:
        if self.at >= len(self.pattern):
            raise self.error(missing)
        self.at += 1
        return self.pattern[self.at - 1]

    def until(self, closing: str) -> str:
        if (end := self.pattern.find(closing, self.at)) < 0:
            raise self.error(f"missing {closing}")
        text, self.at = self.pattern[self.at : end], end + len(closing)
        return text

    def choice(self, depth: int) -> Node:
        if depth > _MAX_DEPTH:
            raise self.error(f"groups nest deeper than the limit of {_MAX_DEPTH}")
        branches = [self.sequence(depth)]
        while self.take("|"):
            branches.append(self.sequence(depth))
        return branches[0] if len(branches) == 1 else (CHOICE, branches)

    def sequence(self, depth: int) -> Node:
        nodes: list[Node] = []
        stacked = 0
        while self.at < len(self.pattern) and self.pattern[self.at] not in "|)":
            char = self.next("")
            if "x" in self.flags and (char.isspace() or char == "#"):
                self.at = len(self.pattern) if char == "#" else self.at
            elif char in "*+?{":
                if not nodes or (stacked := stacked + 1) > 2:
                    raise self.error(f"{char} has nothing to repeat")
                nodes[-1] = (REPEAT, nodes[-1], *self.bounds(char), self.take("?"))
            elif node := self.atom(char, depth):
                nodes.append(node)
                stacked = 0
        return SEQUENCE, nodes

    def bounds(self, char: str) -> tuple[int, int | None]:
        if char != "{":
            return int(char == "+"), 1 if char == "?" else None
        low, comma, high = self.until("}").replace(" ", "").partition(",")
        if not ((digits := low + high).isascii() and digits.isdigit() and len(digits) < 12):
            raise self.error("a count must look like {2}, {2,} or {2,5}")
        least, most = int(low or 0), int(high) if high else None if comma else int(low)
        if not least <= (_MAX_REPEAT if most is None else most) <= _MAX_REPEAT:
            raise self.error(f"counts must rise and stay within the limit of {_MAX_REPEAT}")
        return least, most

    def atom(self, char: str, depth: int) -> Node | None:
        if char == "(":
            return self.group(depth)
        if char == "[":
            return self.set()
        if char == ".":
            return ANY
        if char in "^$":
            return ANCHOR, char
        if char == "\\":
            for letter, anchor in ("b", "b"), ("B", "B"), ("A", "^"), ("z", "$"):
                if self.take(letter):
                    return ANCHOR, anchor
            if len(char := self.escape()) > 1:
                return SET, False, (char,), "i" in self.flags
            if char == "\n":
                raise self.error("a match cannot hold a line end")
        return CHAR, char, "i" in self.flags

    def group(self, depth: int) -> Node | None:
        outer = set(self.flags)
        if any(map(self.take, ("?=", "?!", "?<=", "?<!"))):
            raise self.error("look-around is not supported")
        if self.take("?P<") or self.take("?<"):
            self.until(">")
        elif self.take("?"):
            change = self.flags.add
            while (flag := self.next("missing )")) != ":":
                if flag == ")":
                    return None  # the flags hold to the end of the enclosing group
                if flag == "-":
                    change = self.flags.discard
                elif flag in "imsxUR" or (flag == "u" and change == self.flags.add):
                    change(flag)
                else:
                    raise self.error(f"unsupported flag {flag}")
        node = self.choice(depth + 1)
        self.next("missing )")
        self.flags = outer
        return node

    def escape(self) -> str:
        """A character, or a class as written."""
        char = self.next("a lone backslash")
        if char in "dDwWsS":
            return "\\" + char
        if char in "pP":
            name = self.until("}") if self.take("{") else self.next("missing class name")
            if not name.replace("_", "").isalnum():
                raise self.error(f"unknown class {name}")
            return f"\\{char}{{{name}}}"
        if char in _HEX_DIGITS:
            braced = self.take("{")
            digits = (
                self.until("}") if braced else "".join(self.next("missing digits") for _ in range(_HEX_DIGITS[char]))
            )
            try:
                return chr(int(digits, 16))
            except (ValueError, OverflowError):
                raise self.error(f"{digits} is no code point") from None
        if char.isdigit():
            raise self.error("back-references are not supported")
        if char in "<>":
            raise self.error(f"\\{char} is not supported: use \\b")
        if char.isalpha() and char not in _CONTROLS:
            raise self.error(f"unknown escape \\{char}")
        return _CONTROLS.get(char, char)

    def set(self) -> Node:
        negated = self.take("^")
        members: list[str | tuple[int, int]] = []
        while not (members and self.take("]")):
            if "x" in self.flags and self.take(" "):
                continue
            if self.take("[:"):
                members.append(f"[:{self.until(':]')}:]")
                continue
            if self.pattern.startswith(("[", "&&", "~~") + ("--",) * bool(members), self.at):
                raise self.error("nested sets and set operations are not supported: escape the character")
            low = high = self.member()
            if len(low) == 1 and not self.pattern.startswith("-]", self.at) and self.take("-"):
                high = self.member()
                if len(high) > 1 or high < low:
                    raise self.error("invalid range")
            members.append(low if len(low) > 1 else (ord(low), ord(high)))
        return SET, negated, tuple(members), "i" in self.flags

    def member(self) -> str:
        char = self.next("missing ]")
        return self.escape() if char == "\\" else char
