"""The kinds of thing that smith adds to other programs' files. Each can tell its own from the person's."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import Notice
from .commands import KEY_VARIABLE, is_hook_line
from .document import Document, Keys

MARK = "Written by smith-setup, which will replace or remove this file unless you delete this line."

Made = set[Keys]  # the values in one file that are there only to hold or accompany smith's entries


@dataclass(frozen=True)
class Settings:
    path: Path
    syntax: Callable[[str], Document]


@dataclass
class Entry(ABC):
    """`title` is its name in messages. One that is not `wanted` is taken out, if an earlier run put it in."""

    title: str
    wanted: bool = field(default=True, kw_only=True)

    @property
    @abstractmethod
    def path(self) -> Path: ...

    @abstractmethod
    def added_to(self, text: str, made: Made) -> str:
        """The file's text with this entry up to date. Raises Notice if the person has something else in its place."""

    @abstractmethod
    def removed_from(self, text: str, made: Made) -> str: ...


@dataclass
class WholeFile(Entry):
    """A file of smith's own. Its `content` holds MARK."""

    file: Path
    content: str

    @property
    def path(self) -> Path:
        return self.file

    def added_to(self, text: str, made: Made) -> str:
        if text and MARK not in text:
            raise Notice(f"smith-setup did not write this {self.title}")
        return self.content

    def removed_from(self, text: str, made: Made) -> str:
        return "" if MARK in text else text


@dataclass
class _Setting(Entry):
    settings: Settings
    keys: Keys

    @property
    def path(self) -> Path:
        return self.settings.path

    def added_to(self, text: str, made: Made) -> str:
        document = self.settings.syntax(text)
        self._add(document, made)
        return document.checked_text()

    def removed_from(self, text: str, made: Made) -> str:
        if not made and "smith" not in text:
            return text  # so a fault in it is none of smith's business
        document = self.settings.syntax(text)
        self._remove(document, made)
        for keys in sorted(made, key=len, reverse=True):
            if document.get(keys) in ({}, []):
                document.delete(keys)
        made -= {keys for keys in made if document.get(keys) is None}
        return document.checked_text()

    @abstractmethod
    def _add(self, document: Document, made: Made) -> None: ...

    @abstractmethod
    def _remove(self, document: Document, made: Made) -> None: ...

    def _make_way(self, document: Document, made: Made, *last: list[Any]) -> None:
        """Make the objects that lead to `keys`, and then the list that is there, if one is given."""
        for depth, empty in enumerate([*[{}] * len(self.keys), *last]):
            keys = self.keys[:depth]
            if (found := document.get(keys)) is None:
                document.put(keys, empty)
                made.add(keys)
            elif not isinstance(found, type(empty)):
                raise ValueError(f"{'.'.join(map(str, keys))} is not {'a list' if empty == [] else 'an object'}")


@dataclass
class Named(_Setting):
    """A value under a key of its own, such as a server. Fields that the person has added to it are kept."""

    value: Any

    def is_taken(self, document: Document) -> bool:
        found = document.get(self.keys)
        return found is not None and not self._is_own(found)

    def _is_own(self, found: Any) -> bool:
        return all(sign in str(found) for sign in ("/smith-mcp", KEY_VARIABLE))

    def _add(self, document: Document, made: Made) -> None:
        if self.is_taken(document):
            raise Notice(f"{'.'.join(map(str, self.keys))} is set already, and not by smith-setup")
        self._make_way(document, made)
        found = document.get(self.keys)
        if (value := _merged(found, self.value)) != found:
            document.put(self.keys, value)

    def _remove(self, document: Document, made: Made) -> None:
        if document.get(self.keys) is not None and not self.is_taken(document):
            document.delete(self.keys)


class Notify(Named):
    """A shell that runs the hook's line. Once another program has wrapped it in its own, it is no longer smith's."""

    def _is_own(self, found: Any) -> bool:
        return isinstance(found, list) and found[:2] == self.value[:2] and any(map(is_hook_line, found))


@dataclass
class Hook(_Setting):
    """A command line in an event's list. Most agents want it in a group, which is a list of hooks in turn."""

    line: str
    line_key: str = "command"
    is_grouped: bool = True

    def _add(self, document: Document, made: Made) -> None:
        self._make_way(document, made, [])
        if not (own := self._own(document)):
            hook = {"type": "command", self.line_key: self.line}
            document.put((*self.keys, len(document.get(self.keys))), {"hooks": [hook]} if self.is_grouped else hook)
        for keys in own:
            if document.get(keys)[self.line_key] != self.line:
                document.put((*keys, self.line_key), self.line)

    def _remove(self, document: Document, made: Made) -> None:
        for keys in reversed(self._own(document)):
            is_alone_in_group = self.is_grouped and len(document.get(keys[:-1])) == 1
            document.delete(keys[:-2] if is_alone_in_group else keys)

    def _own(self, document: Document) -> list[Keys]:
        hooks = _elements(document, self.keys)
        if self.is_grouped:
            hooks = [hook for group in hooks for hook in _elements(document, (*group, "hooks"))]
        return [hook for hook in hooks if is_hook_line(document.get((*hook, self.line_key)))]


@dataclass
class Required(_Setting):
    """A key at the top, without which the agent ignores the file. It goes when nothing else is left there."""

    value: Any

    def _add(self, document: Document, made: Made) -> None:
        self._make_way(document, made)
        if document.get(self.keys) is None:
            document.put(self.keys, self.value)
            made.add(self.keys)

    def _remove(self, document: Document, made: Made) -> None:
        in_use = [(key,) for key, value in (document.value() or {}).items() if value]
        if self.keys in made and in_use == [self.keys]:
            document.delete(self.keys)


def _elements(document: Document, keys: Keys) -> list[Keys]:
    found = document.get(keys)
    return [(*keys, index) for index in range(len(found))] if isinstance(found, list) else []


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new
