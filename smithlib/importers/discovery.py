"""Finding the files that hold sessions, and telling without reading one whether it has changed.

An import that finds nothing new loads this module, so it does without `glob`, `re` and `typing`.
"""

from __future__ import annotations

import os
import stat

from xxhash import xxh3_64_hexdigest

from ..core.errors import SmithError
from ..formats.registry import TOOLS, is_transcript
from ..store import homes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from ..formats.registry import Tool

    OnError = Callable[[SmithError], None]
    OnVisit = Callable[[str], None]

STDIN = "-"
_INDEXES = {tool.index for tool in TOOLS}
_DATABASES = [os.path.basename(tool.database) for tool in TOOLS if tool.database]
_OTHER_TRANSCRIPTS = (".jsonl", ".zst", ".json")


class Found:
    """A file that may hold sessions. It `is_named` if the person gave its own path."""

    def __init__(self, path: str, status: os.stat_result | None, is_named: bool = False) -> None:
        self.path = path
        self.is_named = is_named
        self.size = status.st_size if status else 0
        self.stamp = stamp_of(status) if status else ""
        if status and not path.endswith(_OTHER_TRANSCRIPTS):
            self.stamp += log_stamp(path)


def stamp_of(status: os.stat_result) -> str:
    """Text that differs after any change to a file. Unlike the time of modification, ctime cannot be set back."""
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"


def stamp_at(path: str) -> str:
    try:
        return stamp_of(os.stat(path))
    except (OSError, ValueError):
        return ""


def log_stamp(database: str) -> str:
    """The stamp of a database's write-ahead log. Its ctime will not do: a reader that runs as root changes that."""
    try:
        status = os.stat(os.path.realpath(database) + "-wal")
    except OSError:
        return ""
    return f" {status.st_ino} {status.st_size} {status.st_mtime_ns}"


def joint_stamp(path: str, names: Iterable[str]) -> str:
    """One short stamp for several files, which are named from the folder of `path`."""
    folder = path[: path.rfind("/") + 1]
    stamps = ",".join([stamp_at(name if name[:1] == "/" else folder + name) for name in names])
    return xxh3_64_hexdigest(stamps.encode()) if stamps.strip(",") else ""


def usual_places(on_error: OnError, tools: Sequence[Tool] = TOOLS) -> list[str]:
    """The folders and files in which the tools keep sessions here. One that is configured must exist."""
    places: list[str] = []
    for tool in tools:
        for home in tool.homes:
            configured = os.environ.get(home.variable)
            if not (root := homes.locate(tool, home)):
                continue
            if configured and not home.variable.startswith("XDG_") and not os.path.exists(root):
                on_error(SmithError(f"{root}: no such folder, though ${home.variable} names it"))
                continue
            for pattern in *home.folders, *filter(None, [tool.index, tool.database]):
                places += _expand(root, pattern, on_error)
            places += filter(None, [homes.place_in_settings(tool, home)])
    return places


def _expand(folder: str, pattern: str, on_error: OnError) -> list[str]:
    """The paths that exist and match a pattern with at most one star in each name."""
    name, _, rest = pattern.partition("/")
    try:
        if not name:
            os.lstat(folder)
            return [folder]
        names = sorted([it for it in os.listdir(folder) if matches(it, name)]) if "*" in name else [name]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        on_error(SmithError(f"{folder}: {error.strerror}"))
        return []
    return [path for name in names for path in _expand(os.path.join(folder, name), rest, on_error)]


def matches(name: str, pattern: str) -> bool:
    start, star, end = pattern.partition("*")
    return name.startswith(start) and name.endswith(end) if star else name == pattern


def tool_folder(tool: Tool, path: str) -> str | None:
    """The tool's own folder above an absolute path, told by its layout, so that a backup counts too."""
    tops = {pattern.partition("/")[0] for home in tool.homes for pattern in home.folders if pattern}
    tops |= {tool.database.partition("/")[0]} if tool.database else set()
    at = max([path.rfind(f"/{top}/") for top in tops], default=-1)
    return path[: at + 1] if at >= 0 else None


def find(paths: Sequence[str] | None, on_error: OnError, on_visit: OnVisit = lambda _: None) -> list[Found]:
    """The named files and those in named folders, each once; by default the tools'. `on_visit` precedes each look."""
    found: dict[str, Found] = {}
    visited: set[tuple[int, int]] = set()
    for path in usual_places(on_error) if paths is None else paths:
        try:
            if path == STDIN:
                found[path] = Found(path, None, is_named=True)
            elif stat.S_ISDIR((status := os.stat(path)).st_mode):
                found.update({file.stamp: file for file in _walk(path, visited, on_error, on_visit)})
            else:
                on_visit(path if paths else os.path.dirname(path))
                file = Found(path, status, is_named=paths is not None)
                found[file.stamp] = file
        except OSError as error:
            on_error(SmithError(f"{path}: {error.strerror}"))
    return sorted(found.values(), key=lambda file: file.path)


def _walk(top: str, visited: set[tuple[int, int]], on_error: OnError, on_visit: OnVisit) -> Iterator[Found]:
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            status = os.stat(folder)
            if (identity := (status.st_dev, status.st_ino)) in visited:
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
                elif _is_wanted(entry) and entry.is_file() and (status := entry.stat()).st_size:
                    yield Found(entry.path, status)
            except FileNotFoundError:
                pass
            except OSError as error:
                on_error(SmithError(f"{entry.path}: {error.strerror}"))


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    return is_transcript(entry.path) or entry.name in _INDEXES or any(matches(entry.name, it) for it in _DATABASES)
