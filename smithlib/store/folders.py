"""Finding the session files in a store's folder and its sub-folders, within a bounded look."""

from __future__ import annotations

from ..core.errors import Notice, as_smith_error
from ..core.refs import SUFFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..core.errors import SmithError
    from ..storage import Disk

# A store holds little but sessions. Past this many folders without one, or other files, it is taken for something else.
_MOST_BARE_FOLDERS = 200
_MOST_OTHER_FILES = 5000


def session_files(disk: Disk, top: str, on_skipped: Callable[[SmithError], None]) -> tuple[list[str], bool]:
    """The paths of the sessions in a folder and below it, nearest first, and whether it has sub-folders.

    Hidden names are left out. Raises OSError if `top` cannot be read. Whatever is not looked into goes to `on_skipped`.
    """
    paths: list[str] = []
    folders, visited = [top], {disk.resolved(top)}
    bare_folders = other_files = 0
    for folder in folders:  # the list grows on the way
        try:
            names = disk.list(folder)
        except OSError as error:
            if folder == top:
                raise
            if not isinstance(error, FileNotFoundError):
                on_skipped(as_smith_error(error, f"cannot read the folder {folder}"))
            continue
        prefix = folder.removesuffix("/") + "/"
        found = [prefix + name for name in names if name[-6:] == SUFFIX and name[0] != "."]
        others = [name for name in names if SUFFIX not in name and name[0] != "." and name != "lost+found"]
        paths += found
        bare_folders += not found
        for name in sorted(others):
            if bare_folders > _MOST_BARE_FOLDERS or other_files > _MOST_OTHER_FILES:
                break
            if not disk.is_folder(prefix + name):
                other_files += 1
            elif (real := disk.resolved(prefix + name)) not in visited:  # links may run in a circle
                visited.add(real)
                folders.append(prefix + name)
        if bare_folders > _MOST_BARE_FOLDERS or other_files > _MOST_OTHER_FILES:
            on_skipped(Notice(f"{top} holds much that is not a session, so only some of its sub-folders were read"))
            break
    return paths, len(folders) > 1
