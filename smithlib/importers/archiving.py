"""Keeping a session's source in it, masked: its transcripts, the files that they go on from, and side files."""

import io
import os
from collections.abc import Iterable

from ..masking import keep_known
from ..storage import SourceBatch, SourceRole, SourceVersion, VersionWriter
from ..store.session import Session
from .cursor import Cursor
from .side_files import SideFiles

_NAMESPACE = "side file"
_BATCH_BYTES = 2 << 20


class SourceArchiver:
    def __init__(self, session: Session, cursor: Cursor) -> None:
        self._session = session
        self._cursor = cursor

    def start(self, number: int, path: str, role: SourceRole) -> VersionWriter:
        """Begin a version, which is stored as its difference from the latest one like it."""
        is_known = role != SourceRole.SIDE_FILE or self._holds(path)
        earlier = self._latest(path, role) if is_known and number > 1 else None
        return self._session.writer.source.version(number, path, role, earlier)

    def _latest(self, path: str, role: SourceRole) -> SourceVersion | None:
        source = self._session.writer.reader.stored_source()
        same_name = [it for it in source.versions if os.path.basename(it.path) == os.path.basename(path)]
        same_role = [it for it in source.versions if it.role == role == SourceRole.TRANSCRIPT]
        return None if source.gap else next(reversed(same_name or same_role), None)

    def add(self, version: VersionWriter, data: bytes, images: Iterable[bytes] = ()) -> None:
        """Keep whole lines. They go before their entries, which search then finds together."""
        masker = self._session.masker
        batch = SourceBatch(data, images=list(images))
        for image in filter(masker.holds_listed, batch.images):
            batch = batch.without(image)
        masked = masker.sealed_source(batch.data)
        version.add(SourceBatch(masked.data, masked.sealed, batch.images))
        if masked.sealed:
            keep_known(self._session.writer, masked.sealed)

    def add_side_files(self, files: SideFiles, transcript_path: str, names: Iterable[str]) -> None:
        """Keep those of the files that are new or have changed."""
        for name in filter(files.has, names):
            path, stamp = os.path.normpath(os.path.join(os.path.dirname(transcript_path), name)), files.stamp(name)
            if not self._holds(f"{path}\0{stamp}" if stamp else path):
                self.add_side_file(path, files.read(name))
                self._session.remember(_NAMESPACE, f"{path}\0{stamp}", 0)

    def add_side_file(self, path: str, content: bytes) -> None:
        version, file = self.start(self._cursor.new_version(), path, SourceRole.SIDE_FILE), io.BytesIO(content)
        self.add(version, file.read(_BATCH_BYTES) + file.readline())
        while data := file.read(_BATCH_BYTES):
            self.add(version, data + file.readline())
        self._session.remember(_NAMESPACE, path, 0)

    def _holds(self, key: str) -> bool:
        return self._session.lookup(_NAMESPACE, key) is not None
