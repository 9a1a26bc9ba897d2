"""Going on with another machine's session in a copy at the top of the store, which no sync will overwrite."""

from ..core.errors import BusyError, SmithError, as_smith_error
from ..core.refs import quote
from ..storage import copy_file, locked
from .catalog import Catalog, Place
from .copies import continues


def adopt(catalog: Catalog, place: Place) -> Place | None:
    """Copy a file to the top, under its id. None if a copy there has entries under numbers of its own."""
    id = catalog.id_of(place.path)
    top = Place(catalog.path_of(id), quote(id))
    try:
        with catalog.open(place) as reader:
            if (pid := reader.writer_pid) is not None:
                raise BusyError.held(place.label, pid)
            if not catalog.disk.exists(top.path):
                copy_file(reader, top.path, replace=False)
                return top
            with locked(catalog.disk, *top), catalog.open(top) as older:
                if not continues(reader, older):
                    return None
                copy_file(reader, top.path, replace=True)
                return top
    except FileExistsError:
        raise BusyError(f"{top.label}: another writer has just taken up the session") from None
    except OSError as error:
        raise SmithError(f"{as_smith_error(error, place.label)}; it could not be copied to {top.path}") from None


def adopt_fullest(catalog: Catalog, id: str) -> None:
    """Copy a session to the top if another folder holds all that the top has of it, and more."""
    fullest = catalog.fullest(catalog.copies_at_hand(id))
    if fullest and catalog.path_of(id) not in fullest:
        place = Place(fullest[0], catalog.label_of(fullest[0]))
        if not adopt(catalog, place):
            raise SmithError(
                f"{id}: {place.path} is a fuller copy that numbers its entries otherwise; remove one of them"
            )
