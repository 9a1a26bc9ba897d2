"""Whether a session's calls changed a file, whichever agent made them."""

from __future__ import annotations

import os

from ..core.model import ToolCall
from ..search.matcher import Matcher
from ..search.scan import Query, matching_entries
from .calls import action_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..storage import Reader


def touches(reader: Reader, path: str) -> bool:
    """A relative `path` is taken from the current folder, and also as the end of any path."""
    path = os.path.normpath(path.replace("\\", "/"))
    wanted = {os.path.abspath(path), os.path.realpath(path)}
    query = Query(Matcher([os.path.basename(path)], fixed=True), kinds=["assistant"])
    for number in matching_entries(reader, query):
        calls = [block for block in reader.entry(number).blocks if isinstance(block, ToolCall)]
        for changed in (name for call in calls for change in action_of(call).changes for name in change.paths):
            changed = os.path.normpath(os.path.join(reader.summary.cwd or "", changed.replace("\\", "/")))
            if changed in wanted or ("/" + changed).endswith("/" + path):
                return True
    return False
