"""Whether a session changed a file, or has asked to and has no answer yet."""

from __future__ import annotations

from ..storage import decode_changed_paths
from .index import change_rows, current_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..storage import FileEnd, Reader
    from .paths import PathPattern


def touches(reader: Reader, pattern: PathPattern) -> bool:
    if (answer := touches_by_digest(reader, pattern)) is not None:
        return answer
    return any(
        pattern.is_file(path) for row in change_rows(reader, pattern.name) for path in (row.path, row.moved_from)
    )


def touches_by_digest(session: Reader | FileEnd, pattern: PathPattern) -> bool | None:
    """The same from the end of the session's file. None if that does not tell."""
    body = current_digest(session)
    paths = None if body is None else decode_changed_paths(body)
    return None if paths is None else any(map(pattern.is_file, paths))
