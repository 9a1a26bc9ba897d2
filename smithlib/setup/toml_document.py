"""TOML settings, changed by whole statements.

tomlkit reads and writes each statement. It is not given the whole file to edit, since it would add blank lines, and
delete with a table the comments that introduce the next one.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from .document import Document, Keys

_MAY_CLOSE_A_VALUE = re.compile(r"""[]}]|"{3}|'{3}""")


@dataclass(frozen=True)
class _Statement:
    """A table's header, or a key with its value. `keys` is the full name, and `table` that of the table it is in."""

    keys: Keys
    table: Keys
    start: int
    end: int

    @property
    def is_header(self) -> bool:
        return self.keys == self.table


class TomlDocument(Document):
    """It can put a key at the top, or a table of plain keys at any depth."""

    def value(self) -> Any:
        return _parsed(self.text)

    def put(self, keys: Keys, value: Any) -> None:
        if value == {}:
            return  # a table comes into being with its first key
        if self.get(keys) is not None:
            self.delete(keys)
        with self._whole_lines():
            if holder := self._inline_table_around(keys):
                self._edit_inside(holder, keys, value)
            elif isinstance(value, dict):
                header = f"[{tomlkit.key(list(map(str, keys))).as_string()}]\n"
                lines = "".join(_line(key, inner) for key, inner in value.items())
                self._splice(len(self.text), len(self.text), "\n" * bool(self.text) + header + lines)
            else:
                first_line = self.text.index("\n") + 1 if self.text.startswith("#:") else 0  # such as #:schema
                at = max((each.end for each in _statements(self.text) if not each.table), default=first_line)
                self._splice(at, at, _line(str(keys[0]), value))

    def delete(self, keys: Keys) -> None:
        with self._whole_lines():
            if holder := self._inline_table_around(keys):
                self._edit_inside(holder, keys, None)
                return
            for statement in reversed(_statements(self.text)):
                if statement.keys[: len(keys)] == keys:
                    before = self.text[: statement.start]
                    has_blank_line = statement.is_header and f"\n{before}".endswith("\n" + self._newline)
                    self._splice(statement.start - len(self._newline) * has_blank_line, statement.end)

    @contextmanager
    def _whole_lines(self) -> Iterator[None]:
        """Lend the last line a newline while the text is changed, if it has none."""
        lent = self._newline if self.text and not self.text.endswith("\n") else ""
        self.text += lent
        yield
        self.text = self.text.removesuffix(lent)

    def _inline_table_around(self, keys: Keys) -> _Statement | None:
        outer = [keys[:length] for length in range(1, len(keys))]
        return next((each for each in _statements(self.text) if each.keys in outer and not each.is_header), None)

    def _edit_inside(self, holder: _Statement, keys: Keys, value: Any) -> None:
        statement = tomlkit.parse(self.text[holder.start : holder.end].replace(self._newline, "\n"))
        table: Any = statement
        for key in keys[len(holder.table) : -1]:
            table = table[key]
        if value is None:
            del table[keys[-1]]
        else:
            table[keys[-1]] = _inline(value)
        self._splice(holder.start, holder.end, statement.as_string())


@lru_cache(maxsize=1)
def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(str(error)) from None


@lru_cache(maxsize=1)
def _statements(text: str) -> list[_Statement]:
    """A statement ends with the first line at which it can be parsed alone."""
    statements = []
    table: Keys = ()
    start = 0
    for line in re.finditer(".*\n", text):
        if line.start() > start and not _MAY_CLOSE_A_VALUE.search(line[0]):
            continue  # parsing a long value again at each of its lines would take seconds
        end = line.end()
        with suppress(TOMLKitError):
            if keys := _name(tomlkit.parse(text[start:end])):
                is_header = text[start:end].lstrip().startswith("[")
                table = keys if is_header else table
                statements.append(_Statement(keys if is_header else table + keys, table, start, end))
            start = end
    return statements


def _name(statement: Any) -> Keys:
    """The parts of the dotted name in a parsed statement. A comment or a blank line has none."""
    for key, item in statement.items():
        return (key, *_name(item)) if isinstance(item, Table) else (key,)
    return ()


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def _line(key: str, value: Any) -> str:
    return tomlkit.dumps({key: _inline(value)})
