"""Parsing recorded Markdown so that it neither hides nor loads anything."""

from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.token import Token

# HTML, images, entities and the definitions of links stay the text that they are.
PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
PARSER.disable(["image", "entity", "reference", "lheading"])


def count_letters(texts: Iterable[str]) -> int:
    return sum(map(str.isalpha, "".join(texts)))


def parse(text: str) -> list[Token] | None:
    """The text's tokens, or None if they lack some of it, as for very deep lists or a row with too many cells."""
    tokens = PARSER.parse(text)
    return tokens if count_letters(token.content + token.info for token in tokens) >= count_letters([text]) else None
