"""What the worker hands to the screen: immutable, and ready to draw."""

from typing import NamedTuple

from ..render.styled import Spans

HEADING = -1
GUTTER = 2  # columns left of every row


class Position(NamedTuple):
    """A place in a branch that keeps its meaning through folding and resizing."""

    entry: int
    block: int = HEADING
    page: int = 0
    at: int = HEADING  # characters into the page


class Row(NamedTuple):
    position: Position
    kind: str
    spans: Spans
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
