"""Whether a session changed a file, or has asked to and has no answer yet."""

from __future__ import annotations

from ..storage import NeedsReader, Reader, decode_changed_paths
from .index import change_rows, current_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..storage import FileEnd
    from .paths import PathPattern


def touches(session: Reader | FileEnd, pattern: PathPattern) -> bool:
    """Raises NeedsReader if it is given the end of a file, and that does not tell."""
    body = current_digest(session)
    if body is not None and (paths := decode_changed_paths(body)) is not None:
        return any(map(pattern.is_file, paths))
    if not isinstance(session, Reader):
        raise NeedsReader
    rows = change_rows(session, pattern.name)
    return any(pattern.is_file(path) for row in rows for path in (row.path, row.moved_from))
