"""A new, self-contained session from one branch of another."""

from collections.abc import Sequence
from typing import Any

from ...masking import SCRUBBED_ATTRIBUTE, Masker
from ...storage import Reader
from .. import writing
from ..catalog import Catalog
from ..editing import mask_labels
from .copier import Copier, filling

# A fork must be no less guarded than its origin.
_INHERITED = ("owner", "project", "mode", "guards", SCRUBBED_ATTRIBUTE)


def fork(catalog: Catalog, reader: Reader, leaf: int, name: str | None, secrets: Sequence[str]) -> str:
    """Copy the branch that ends at `leaf`; 0 is the empty branch."""
    copier, runs = Copier(reader, secrets), reader.branch_runs(leaf)
    labels = copier.labels(reader.summary, ("title", "cwd", "model", "branch", "host", "folders"))
    session = catalog.id_of(reader.path) if catalog.is_foreign(reader.path) else reader.id
    origin = f"{session}:{leaf}" if leaf else session
    labels |= mask_labels(Masker(literals=secrets), {"name": name, "origin": origin, "source": "smith"})
    writer = writing.stage(catalog, labels)
    with filling(writer):
        parent = None
        for run in runs:
            for entry in reader.read(run):
                meta: dict[str, Any] = {}
                if entry.kind == "compaction" and type(kept := entry.meta.get("first_kept")) is int:
                    meta["first_kept"] = _position(runs, kept) or 1
                if entry.kept:
                    meta["kept"] = [position for number in entry.kept if (position := _position(runs, number))]
                parent = copier.entry(writer, entry, parent, entry.number + 1 in run and copier.goes_on(entry), **meta)
        copier.known(writer, [*reader.sealed()][::-1])
        copier.attributes(writer, {name: value for name, value in reader.attributes.items() if name in _INHERITED})
    return writer.id


def _position(runs: list[range], number: int) -> int:
    """The number that an entry of the branch gets in the fork; 0 for any other entry."""
    before = 0
    for run in runs:
        if number in run:
            return before + run.index(number) + 1
        before += len(run)
    return 0
