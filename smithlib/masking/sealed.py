"""What is sealed beside masked content, and how the content is revealed again."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ..core.errors import DamageError, MissingKeyError
from ..core.model import Draft, Masked
from ..storage import MemoryEntry, Reader, StoredEntry, Writer
from .cipher import seal, unseal
from .patches import Patch, apply_patch, draft_of, make_patch, text_of, tree_of
from .vault import Known

_PLACEHOLDERS_INSTEAD = (
    "to accept placeholders, leave out --reveal, give smith-resume --placeholders, or pass reveal=False"
)


class SealedBytes(NamedTuple):
    data: bytes
    sealed: bytes


class Unsealed(NamedTuple):
    """The content as it was written, all that was masked in it, and the secrets that the session must know again."""

    original: list[Any]
    values: list[Any]
    known: list[Known]


def seal_difference(masked: list[Any], original: list[Any], known: Iterable[Known]) -> bytes:
    """Return the bytes that turn one tree into the other, which are empty if the two are equal."""
    patch = make_patch(masked, original)
    return seal([*patch, sorted(known)]) if patch.edits else b""


def open_difference(masked: list[Any], sealed: bytes) -> Unsealed:
    if not sealed:
        return Unsealed(masked, [], [])
    table, edits, known = unseal(sealed)
    return Unsealed(apply_patch(masked, Patch(table, edits)), table, [Known(*pair) for pair in known])


def keep_known(writer: Writer, sealed: bytes) -> None:
    """Keep the secrets in `sealed` where the next writer finds them without reading any entry."""
    for known in unseal(sealed)[2] if sealed else ():
        add_known(writer, seal(known))


def add_known(writer: Writer, sealed_known: bytes) -> None:
    if writer.lookup("sealed", sealed_known.hex()) is None:
        writer.add_sealed(sealed_known)
        writer.remember("sealed", sealed_known.hex(), 1)


def open_known(sealed_known: bytes) -> Known:
    return Known(*unseal(sealed_known))


@contextmanager
def unsealing(subject: object, advice: str) -> Iterator[None]:
    """Make a failure to unseal say what was being read, and what the user can do without the key."""
    try:
        yield
    except MissingKeyError as error:
        raise MissingKeyError(f"{subject} has sealed values, but {error}; {advice}") from None
    except DamageError as error:
        raise DamageError(f"{subject}: {error}") from None


def reveal_bytes(data: bytes, sealed: bytes) -> bytes:
    """Undo `Masker.sealed_source`."""
    with unsealing("the imported source", _PLACEHOLDERS_INSTEAD):
        original: bytes = open_difference([data], sealed).original[0]
    return original


def reveal(entry: StoredEntry) -> StoredEntry:
    """Return the entry as it was written, but for what was scrubbed. It must not be stored."""
    if not entry.sealed:
        return entry
    masked = Draft(entry.kind, entry.blocks, entry.meta)
    with unsealing(entry.ref, _PLACEHOLDERS_INSTEAD):
        original = draft_of(open_difference(tree_of(masked), entry.sealed).original, masked)
    return MemoryEntry.like(entry, Masked(entry.kind, original.blocks, original.meta))


class SealedText(NamedTuple):
    """Content with its secrets back. `entry` is None for a source, and for a secret that the session remembers."""

    data: bytes
    entry: int | None = None


def sealed_texts(reader: Reader) -> Iterator[SealedText]:
    """Yield all that has something sealed in a session, for a search. What is damaged is passed over."""
    with unsealing(reader.id, "they cannot be searched without it"):
        for number in range(1, reader.count + 1):
            with suppress(DamageError):
                if (entry := reader.entry(number)).sealed:
                    original = open_difference(tree_of(Draft(entry.kind, entry.blocks, entry.meta)), entry.sealed)
                    yield SealedText(text_of(original.original), number)
        for version in reader.stored_source().versions:
            for batch in version.batches(lambda _: None) if any(chunk.sealed for chunk in version.chunks) else ():
                yield SealedText(open_difference([batch.data], batch.sealed).original[0])
        yield from (SealedText(open_known(sealed).secret) for sealed in reader.intact_sealed())


class RevealingReader(Reader):
    """A reader whose entries have their secrets back."""

    def entry(self, number: int) -> StoredEntry:
        return reveal(super().entry(number))

    def source(self) -> Iterator[bytes]:
        return self.stored_source().transcript(reveal_bytes)


def revealing(reader: Reader) -> Reader:
    """Return a revealing reader that shares the open file and the state of `reader`."""
    view = object.__new__(RevealingReader)
    view.__dict__ = reader.__dict__
    return view
