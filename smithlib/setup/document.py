"""The text of a settings file, in which one value can change while every other character stays."""

from abc import ABC, abstractmethod
from typing import Any

Keys = tuple[str | int, ...]  # the way from the top of a document to one of its values


class Document(ABC):
    """Any method raises ValueError if the text is malformed. Deleting what was put gives back the text as it was."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"

    @abstractmethod
    def value(self) -> Any:
        """The whole document as plain values, or None if it holds nothing."""

    @abstractmethod
    def put(self, keys: Keys, value: Any) -> None:
        """Set a value in a container that exists. The index just past a list's end appends to it."""

    @abstractmethod
    def delete(self, keys: Keys) -> None: ...

    def get(self, keys: Keys) -> Any:
        """The value there, or None."""
        value = self.value()
        try:
            for key in keys:
                value = value[key]
        except (LookupError, TypeError):
            return None
        return value

    def checked_text(self) -> str:
        """The text, parsed once more, so that no edit can leave a file that its agent cannot read."""
        self.value()
        return self.text

    def _splice(self, start: int, end: int, text: str = "") -> None:
        self.text = self.text[:start] + text.replace("\n", self._newline) + self.text[end:]
