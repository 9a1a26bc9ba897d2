"""Finding transcripts, and telling without reading one whether it has changed."""

from __future__ import annotations

import os

from ..core.errors import SmithError
from ..formats.registry import TOOLS, is_transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    OnError = Callable[[SmithError], None]
    OnVisit = Callable[[str], None]

STDIN = "-"


class Found:
    """A file that may hold sessions."""

    def __init__(self, path: str, status: os.stat_result | None) -> None:
        self.path = path
        self.size = status.st_size if status else 0
        self.stamp = stamp_of(status) if status else ""


def stamp_of(status: os.stat_result) -> str:
    """Text that differs after any change to a file. Unlike the time of modification, ctime cannot be set back."""
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"


def usual_folders() -> list[str]:
    folders = []
    for home in (home for tool in TOOLS for home in tool.homes):
        if root := os.path.expanduser(os.environ.get(home.variable) or home.default):
            for pattern in home.folders:
                above, star, below = pattern.partition("*")
                above = os.path.join(root, above)
                names = os.listdir(above) if star and os.access(above, os.R_OK) and os.path.isdir(above) else [""]
                folders += [above + name + below for name in sorted(names)]
    return [folder for folder in folders if os.path.isdir(folder)]


def find(paths: Sequence[str], on_error: OnError, on_visit: OnVisit) -> list[Found]:
    """The named files and the transcripts in named folders, each once. `on_visit` comes before each look."""
    found: dict[str, Found] = {}
    visited: set[str] = set()
    for path in paths:
        try:
            if path == STDIN:
                found[path] = Found(path, None)
            elif os.path.isdir(path):
                found.update({file.stamp: file for file in _walk(path, visited, on_error, on_visit)})
            else:
                on_visit(path)
                file = Found(path, os.stat(path))
                found[file.stamp] = file
        except OSError as error:
            on_error(SmithError(f"{path}: {error.strerror}"))
    return sorted(found.values(), key=lambda file: file.path)


def _walk(top: str, visited: set[str], on_error: OnError, on_visit: OnVisit) -> Iterator[Found]:
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            status = os.stat(folder)
            if (identity := f"{status.st_dev} {status.st_ino}") in visited:
                continue  # links may run in a circle
            visited.add(identity)
            on_visit(folder)
            with os.scandir(folder) as listing:
                entries = list(listing)
        except FileNotFoundError:
            continue  # the tools purge their own files
        except OSError as error:
            on_error(SmithError(f"{folder}: {error.strerror}"))
            continue
        for entry in entries:
            try:
                if entry.is_dir():
                    folders.append(entry.path)
                elif is_transcript(entry.path) and entry.is_file() and (status := entry.stat()).st_size:
                    yield Found(entry.path, status)
            except FileNotFoundError:
                pass
            except OSError as error:
                on_error(SmithError(f"{entry.path}: {error.strerror}"))
