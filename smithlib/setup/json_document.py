"""JSON settings, also with the comments and trailing commas that some agents allow."""

import json
import re
from dataclasses import dataclass
from typing import Any

from .document import Document, Keys

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.S)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Item:
    """Where a member or an element lies in the text. A member starts at its key."""

    key: str | int
    start: int
    value_start: int
    end: int


class JsonDocument(Document):
    def value(self) -> Any:
        if not (plain := self._plain()).strip():
            return None
        if not isinstance(value := json.loads(plain), dict):
            raise ValueError("it is not a JSON object")
        return value

    def put(self, keys: Keys, value: Any) -> None:
        if not keys:
            self._splice(len(self.text), len(self.text), "\n" * bool(self.text) + self._render(value, "") + "\n")
            return
        container, items = self._container(keys[:-1])
        if item := _named(items, keys[-1]):
            self._splice(item.value_start, item.end, self._render(value, self._indent_at(item.start)))
            return
        label = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
        if items:
            self._append(container, items[-1], label, value)
        else:
            outer = self._indent_at(container.start)
            inner = outer + self._indent_unit()
            self._splice(container.end - 1, container.end - 1, f"\n{inner}{label}{self._render(value, inner)}\n{outer}")

    def delete(self, keys: Keys) -> None:
        if not keys:
            top, _ = self._container(())
            before, after = self.text[: top.start], self.text[top.end :]
            self.text = before.removesuffix(self._newline) + after.removeprefix(self._newline)
            return
        container, items = self._container(keys[:-1])
        item = _named(items, keys[-1])
        assert item
        comma = self._comma_after(item)
        if comma is not None:
            self._splice(comma, comma + 1)
        self._cut(item, container if len(items) == 1 else None)
        if comma is None and len(items) > 1 and (comma := self._comma_after(items[-2])):
            self._splice(comma, comma + 1)

    def _append(self, container: _Item, last: _Item, label: str, value: Any) -> None:
        """Add an item after the last one and its comments, laid out as that one is."""
        at = len(self.text[: container.end - 1].rstrip())
        if "\n" in self.text[at : container.end]:
            indent = self._indent_at(last.start)
            text = f"\n{indent}{label}{self._render(value, indent)}"
        else:
            text = f" {label}{json.dumps(value, ensure_ascii=False)}"
        if self._comma_after(last):
            self._splice(at, at, text + ",")
        else:
            self._splice(at, at, text)
            self._splice(last.end, last.end, ",")

    def _cut(self, item: _Item, emptied: _Item | None) -> None:
        """Take out an item with the space before it, and after it too if its container is then empty."""
        before, after = self.text[: item.start], self.text[item.end :]
        kept = re.sub(r"\r?\n\Z", "", before.rstrip(" \t"))
        rest = after.lstrip() if emptied and after.lstrip()[0] in "]}" else after
        would_join_a_comment = rest[0] not in "\r\n" and _ends_in_line_comment(kept)
        self.text = before + after if would_join_a_comment else kept + rest

    def _container(self, keys: Keys) -> tuple[_Item, list[_Item]]:
        """The object or array there, and its items."""
        plain = self._plain()
        start = _skip(plain, 0)
        container = _Item("", start, start, len(plain.rstrip()))
        for key in keys:
            inner = _named(_items(plain, container), key)
            assert inner
            container = inner
        return container, _items(plain, container)

    def _plain(self) -> str:
        """The text as strict JSON, with every value at the same offset."""
        return self.text

    def _comma_after(self, item: _Item) -> int | None:
        rest = _blanked(_STRING_OR_COMMENT, self.text[item.end :]).lstrip()
        return len(self.text) - len(rest) if rest.startswith(",") else None

    def _indent_at(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line.removesuffix(line.lstrip(" \t"))

    def _indent_unit(self) -> str:
        first = re.search(r'^([ \t]+)"', self.text, re.M)
        return first[1] if first else "  "

    def _render(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self._indent_unit(), ensure_ascii=False).replace("\n", "\n" + indent)


class CommentedJsonDocument(JsonDocument):
    def _plain(self) -> str:
        return _blanked(_STRING_OR_LAST_COMMA, _blanked(_STRING_OR_COMMENT, self.text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """The text with spaces in place of each match that is not a string. Lines keep their numbers."""
    return pattern.sub(lambda match: match[1] or re.sub(".", " ", match[0]), text)


def _ends_in_line_comment(text: str) -> bool:
    return any(match.end() == len(text) and match[0][:2] == "//" for match in _STRING_OR_COMMENT.finditer(text))


def _skip(plain: str, at: int) -> int:
    match = _SEPARATORS.match(plain, at)
    assert match
    return match.end()


def _items(plain: str, container: _Item) -> list[_Item]:
    items: list[_Item] = []
    start = _skip(plain, container.value_start + 1)
    while start < container.end - 1:
        key, after_key = _DECODER.raw_decode(plain, start) if plain[container.end - 1] == "}" else (len(items), start)
        value_start = _skip(plain, after_key)
        _, end = _DECODER.raw_decode(plain, value_start)
        items.append(_Item(key, start, value_start, end))
        start = _skip(plain, end)
    return items


def _named(items: list[_Item], key: str | int) -> _Item | None:
    """Of a key that is repeated, the last one counts."""
    return next((item for item in reversed(items) if item.key == key), None)
