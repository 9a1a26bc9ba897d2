"""What the worker hands to the screen: immutable, and ready to draw."""

from typing import NamedTuple

HEADING = -1
GUTTER = 2  # columns left of every row

Fragments = tuple[tuple[str, str], ...]  # style and text


class Position(NamedTuple):
    """A place in a branch that keeps its meaning through folding and resizing. Positions sort in reading order."""

    entry: int
    block: int = HEADING
    page: int = 0
    at: int = HEADING  # characters into the page


class Row(NamedTuple):
    position: Position
    kind: str
    fragments: Fragments
    starts_match: bool = False


class Frame(NamedTuple):
    """One screenful. `notice` answers the last command, `busy` names a running one, and `question` awaits y or n."""

    rows: tuple[Row, ...] = ()
    cursor: int = 0
    session: str = ""
    writer: str = ""
    following: bool = False
    whereabouts: str = ""
    notice: str = ""
    busy: str = ""
    question: str = ""
