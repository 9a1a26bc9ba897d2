"""What smith-setup had to make to hold its entries, so that removal deletes that and nothing that was merely empty."""

import json
from contextlib import suppress
from pathlib import Path

from ..core.xdg import user_path
from .entries import Made
from .files import Original


class Ledger:
    """Folders, files and values in files. Without its file, entries are still removed, and empty things are left."""

    def __init__(self) -> None:
        self._path = Path(user_path("state", "smith", "setup.json"))
        self._folders: set[Path] = set()
        self.files: set[Path] = set()
        self._values: dict[Path, Made] = {}
        with suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads(self._path.read_bytes())
            self._folders = {Path(folder) for folder in saved["folders"] if Path(folder).exists()}
            self.files = set(map(Path, saved["files"]))
            self._values = {Path(path): set(map(tuple, made)) for path, made in saved["values"]}

    def made_in(self, path: Path) -> Made:
        return set(self._values.get(path, ()))

    def note(self, path: Path, made: Made, is_new_file: bool) -> None:
        self._values[path] = made
        if is_new_file:
            self.files.add(path)

    def forget(self, path: Path) -> None:
        self._values.pop(path, None)
        self.files.discard(path)

    def make_folder(self, folder: Path) -> None:
        if not folder.exists():
            self.make_folder(folder.parent)
            folder.mkdir(mode=0o700, exist_ok=True)
            self._folders.add(folder)

    def close(self, kept: Path | None) -> None:
        """Save it, or delete it if it has no files left. Then delete the folders that are empty, except `kept`."""
        for path in [path for path in self._values if not path.exists()]:
            self.forget(path)
        if self._values:
            self.make_folder(self._path.parent)
            values = [(path, sorted(made)) for path, made in sorted(self._values.items())]
            fields = {"folders": sorted(self._folders), "files": sorted(self.files), "values": values}
            Original.read(self._path).replace(json.dumps(fields, default=str) + "\n")
        else:
            self._path.unlink(missing_ok=True)
        for folder in sorted(self._folders - {kept}, reverse=True):
            with suppress(OSError):
                folder.rmdir()
