"""The width of harmless text on a terminal, and cutting and padding it to a width."""

from __future__ import annotations

ELLIPSIS = "…"


def _columns(char: str) -> int:
    if char < "\u0300" or "\u2010" <= char <= "\u2027":  # Latin letters and punctuation
        return 1
    from wcwidth import wcwidth  # takes longer to load than a whole listing does

    return max(wcwidth(char), 0)


def width_of(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns, text))


def fitting(text: str, width: int, start: int = 0) -> int:
    """Where the text from `start` on fills `width` columns."""
    if text.isascii():
        return min(start + width, len(text))
    for at in range(start, len(text)):
        width -= _columns(text[at])
        if width < 0:
            return at
    return len(text)


def fitted(text: str, width: int) -> str:
    """The text, cut short with an ellipsis if it is wider than `width`."""
    return text if fitting(text, width) == len(text) else text[: fitting(text, max(width - 1, 0))] + ELLIPSIS


def aligned(cells: list[str], widest: int | None = None) -> list[str]:
    """The cells of a column, all padded to one width."""
    cells = cells if widest is None else [fitted(cell, widest) for cell in cells]
    width = max(map(width_of, cells), default=0)
    return [cell + " " * (width - width_of(cell)) for cell in cells]
