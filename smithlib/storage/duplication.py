"""An exact copy of a session's file, up to its last complete commit."""

import os

from . import pages
from .repair import save_bytes
from .snapshot import Snapshot
from .staging import make_folders


def copy_file(snapshot: Snapshot, path: str, replace: bool) -> None:
    """The copy gets its name only when it is whole. Raises FileExistsError if that is taken, unless `replace`."""
    make_folders(snapshot.disk, os.path.dirname(path))
    save_bytes(snapshot.log, 0, pages.file_size(snapshot.state.end), path, replace)
