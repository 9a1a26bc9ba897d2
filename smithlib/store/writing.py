"""Opening sessions to write: the part of the Store that read commands never load."""

import json
import os
import random
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from typing import TypeVar

from xxhash import xxh3_128_digest

from ..core.errors import BusyError, ExistsError, InputError
from ..core.model import now_ms
from ..core.refs import is_url
from ..masking import Masker
from ..storage import ID_BYTES, Summary, Writer, make_folders
from .adoption import adopt_fullest
from .catalog import Catalog, Place
from .editing import mask_labels
from .origin import with_default_labels
from .session import Session

# Without i, l, o and u: nothing to misread, and no English to stumble on.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
WAIT_SECONDS = 10.0  # for another writer to let go
_NAME_CHARACTERS = 1000

Result = TypeVar("Result")


def id_from(data: bytes) -> str:
    """An id with one character for each byte."""
    return "".join(_ALPHABET[byte % 32] for byte in data)


def random_id() -> str:
    return id_from(os.urandom(10))


def derived_id(*key: str | None) -> str:
    """The id for a key, which is the same on every machine and is found without a search."""
    return id_from(blake2b(json.dumps(key).encode(), digest_size=ID_BYTES).digest())


def salvaged_id(id: str) -> str:
    """The id of a session's first salvaged copy, where an import finds what was scrubbed from it."""
    return id_from(xxh3_128_digest(f"salvaged {id}".encode())[:10])


def stage(catalog: Catalog, labels: dict[str, str | None], id: str | None = None, created: int | None = None) -> Writer:
    """A new session's file, which has no name yet. `labels` must be masked already."""
    check_writable(catalog.folder)
    id = random_id() if id is None else id
    if not (id.isascii() and id.isalnum() and len(id) <= ID_BYTES):
        raise InputError(f"an id is up to {ID_BYTES} ASCII letters and digits, not {id!r}")
    summary = Summary()
    summary.created = now_ms() if created is None else created
    for name, text in labels.items():
        setattr(summary, name, text)
    return Writer.stage(catalog.disk, catalog.path_of(id), id, id, summary)


def create(
    catalog: Catalog,
    labels: dict[str, str | None],
    masker: Masker | None,
    id: str | None,
    created: int | None,
    staged: bool,
    reveal: bool = True,
) -> Session:
    masker = (masker or Masker()).for_session()
    labels = mask_labels(masker, with_default_labels(labels, begins_now=created is None))
    session = Session(writer := stage(catalog, labels, id, created), masker, reveal)
    if not staged:
        try:
            writer.publish()
        except BaseException:
            session.abandon()
            raise
    return session


def resume(catalog: Catalog, place: Place, masker: Masker | None, reveal: bool = True) -> Session:
    check_writable(place.path)
    writer = Writer.resume(catalog.disk, *place)
    try:
        return Session(writer, (masker or Masker()).for_session(writer.reader), reveal)
    except BaseException:
        writer.abandon()
        raise


def open_named(catalog: Catalog, name: str, masker: Masker | None, reveal: bool, wait: float) -> Session:
    """Resume or create the session whose id is derived from `name`. Of several that create it at once, one succeeds."""
    if not isinstance(name, str):
        raise InputError(f"a name must be a string, not {type(name).__name__}")
    check_writable(catalog.folder)
    id, masker = derived_id("name", name), masker or Masker()
    place = Place(catalog.path_of(id), id)
    with suppress(OSError):  # creating the session reports it
        make_folders(catalog.disk, catalog.folder)  # a missing one would fail the look into the other folders
    wait_for_lock(lambda: adopt_fullest(catalog, id), wait)
    if not catalog.disk.exists(place.path):
        with suppress(ExistsError):
            return create(catalog, {"name": fit_label(masker, name)}, masker, id, None, False, reveal)
    return wait_for_lock(lambda: resume(catalog, place, masker, reveal), wait)


def wait_for_lock(attempt: Callable[[], Result], seconds: float) -> Result:
    """Repeat `attempt` while another writer holds its session, for at most that long."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except BusyError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(random.uniform(0.001, 0.005))  # uneven, so that waiters do not move in step


def fit_label(masker: Masker, text: str) -> str:
    """Any string as a label. It is masked before it is cut, so that no part of a secret is left."""
    return masker.text(text)[:_NAME_CHARACTERS]


def check_writable(where: str) -> None:
    if is_url(where):
        raise InputError(f"{where}: a URL can only be read; write to a local store and sync that")
