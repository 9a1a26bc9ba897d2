"""What `smith-cat --json` prints. It says all there is to an entry, so no source is kept beside it."""

from collections.abc import Iterable

from ..core.entryjson import block_from_json
from .base import Files, Format, Identity
from .records import Record
from .steps import ROOT, Add, Step, label, time_of


class Exported(Format):
    tool = "smith"

    @staticmethod
    def recognises(record: Record) -> bool:
        return isinstance(record.get("session"), str) and {"entry", "kind", "blocks"} <= record.keys()

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity:
        first = next(iter(records))
        name = label(first["session"]) or "-"
        return Identity(name, name, time_of(first) or 0)

    def convert(self, record: Record) -> Iterable[Step]:
        meta, parent = {**(record.get("meta") or {})}, record.get("parent")
        kept = meta.pop("first_kept", None) if record["kind"] == "compaction" else None
        blocks = [block_from_json(block) for block in record["blocks"]]
        parent, kept = str(parent) if parent else ROOT, str(kept) if kept else None
        return [Add(str(record["entry"]), record["kind"], blocks, meta, parent, kept)]
