"""Plans that the model wrote, and that a tool hands back to it as a prompt to carry out."""

import re

from ..core.model import Block, Text

_HEADING = re.compile(r"^#+ +(?:Plan: *)?(\S.*)", re.MULTILINE)


def title_of(plan: str) -> list[Block]:
    """Its first heading, or else its text."""
    heading = _HEADING.search(plan)
    return [Text(heading[1] if heading else plan)]
