"""Reading and replacing other programs' files."""

import os
import stat
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError, WriteError
from ..storage import LOCAL, StagedFile, write_all


@dataclass(frozen=True)
class Original:
    """A text file as it was read. `data` is None if there was none."""

    path: Path
    data: bytes | None

    @classmethod
    def read(cls, path: Path) -> "Original":
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                raise InputError("it is not a regular file")
            return cls(path, path.read_bytes())
        except FileNotFoundError:
            return cls(path, None)

    @property
    def text(self) -> str:
        return (self.data or b"").decode("utf-8-sig")

    def replace(self, text: str | None) -> None:
        """Give the file this text in one step, or delete it. Links to it, its mode, its owner and its BOM stay."""
        target = self.path.resolve()
        status = None if self.data is None else target.stat()
        if status and not (status.st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            raise WriteError("it is read-only")
        if text is None:
            target.unlink()
            return
        staged = StagedFile(LOCAL, str(target), replace=True)
        try:
            write_all(LOCAL, staged.fd, BOM_UTF8 * (self.data or b"").startswith(BOM_UTF8) + text.encode(), 0)
            if status:
                with suppress(PermissionError):  # only root can give a file away
                    os.fchown(staged.fd, status.st_uid, status.st_gid)
                os.fchmod(staged.fd, stat.S_IMODE(status.st_mode))
            if Original.read(self.path) != self:
                raise WriteError("another program has just changed it; run this again")
            staged.publish()
        finally:
            staged.discard()
            LOCAL.close(staged.fd)
