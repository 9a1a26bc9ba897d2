"""What a store's folders hold: the session files, found within a bounded look, and which are copies of one session."""

from __future__ import annotations

from ..core.errors import Notice, as_smith_error
from ..core.refs import SUFFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..core.errors import SmithError
    from ..storage import Disk
    from .survey import Row

# A store holds little but sessions. Past this many folders without one, or other files, it is taken for something else.
_MOST_BARE_FOLDERS = 200
_MOST_OTHER_FILES = 5000


def _is_own(name: str) -> bool:
    """Whether it is a saved tail, or the file system's."""
    return f"{SUFFIX}.tail-" in name or name == "lost+found"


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
        others = [name for name in names if name[-6:] != SUFFIX and name[0] != "." and not _is_own(name)]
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


class Inventory:
    """The files that one look found. `copies` has, by id, the sessions that are not just one file under `top`."""

    def __init__(self, disk: Disk, top: str, files: list[str]) -> None:
        self.files = files
        self.copies = _group(disk, top, files)
        self.ids = {path: id for id, paths in self.copies.items() for path in paths}
        self.folders = sorted({path.rpartition("/")[0] for path in self.ids})
        self.rows: list[Row] | None = None  # their summaries, once a name has been looked for


def _group(disk: Disk, top: str, files: list[str]) -> dict[str, list[str]]:
    start = len(top)
    strays = [path for path in files if not (path[start:-6].isalnum() and path.startswith(top))]
    if not strays:
        return {}
    names = {path: path.rpartition("/")[2].removesuffix(SUFFIX) for path in files}
    known, groups = set(names.values()), dict[str, list[str]]()
    for path in sorted(strays, key=lambda path: not names[path].isalnum()):
        id = _id_by_name(disk, path, names[path], known)
        at_top = top + id + SUFFIX
        group = groups.setdefault(id, [at_top] if at_top in names else [])
        group += [path] if path != at_top else []
    return groups


def _id_by_name(disk: Disk, path: str, name: str, known: set[str]) -> str:
    """The id that a file's name stands for. Sync tools add words to it, as in "ID (conflicted copy)"."""
    id = name[: next((at for at, char in enumerate(name) if not char.isalnum()), None)]
    if id != name and id in known:
        from .copies import stored_id

        if stored_id(disk, path) in (id, None):
            return id
    return name
