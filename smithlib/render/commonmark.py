"""The parser of recorded Markdown, set so that it neither hides nor loads anything."""

from markdown_it import MarkdownIt


def parser() -> MarkdownIt:
    """HTML, images, entities and the definitions of links stay the text that they are."""
    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    return markdown.disable(["image", "entity", "reference", "lheading"])
