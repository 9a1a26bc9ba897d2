"""Search, verification and entry scans as Dask bags. Each worker runs the code of the commands on its share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import dask.bag

from .core.entryjson import entry_to_json
from .core.errors import InputError, SmithError, raise_error
from .core.refs import quote
from .storage import Disk
from .store.api import Store
from .store.catalog import Catalog

_SESSIONS_PER_PARTITION = 200
Work = Callable[[Store, list[str]], Iterable[Any]]


def grep(
    store: Store, pattern: str | list[str], *, partition_size: int = _SESSIONS_PER_PARTITION, **options: Any
) -> Any:
    """A bag of matches. Takes the options of `Store.grep`, but for `limit`: use the bag's `take`."""
    options = {name: [*value] if isinstance(value, Iterator) else value for name, value in options.items()}
    store.grep(pattern, (), limit=None, **options)  # so that a bad pattern fails here
    return _bag(store, partition_size, partial(_grep, pattern, options))


def verify(store: Store, *, partition_size: int = _SESSIONS_PER_PARTITION, **options: Any) -> Any:
    """A bag of findings. Takes the options of `Store.verify`."""
    return _bag(store, partition_size, partial(Store.verify, **options), _every_copy)


def entries(
    store: Store, *, partition_size: int = _SESSIONS_PER_PARTITION, on_error: Callable[[SmithError], None] = raise_error
) -> Any:
    """A bag of every entry on every branch, each as `smith-cat --json` shows it."""
    return _bag(store, partition_size, partial(_entries, on_error))


def _grep(pattern: str | list[str], options: dict[str, Any], store: Store, refs: list[str]) -> Iterable[Any]:
    return store.grep(pattern, refs, **options)


def _entries(on_error: Callable[[SmithError], None], store: Store, refs: list[str]) -> Iterator[dict[str, Any]]:
    for ref in refs:
        try:
            with store.open(ref, on_damage=on_error) as reader:
                yield from map(entry_to_json, reader.entries())
        except SmithError as error:
            on_error(error)


def _every_copy(catalog: Catalog) -> list[str]:
    return [place.path for place in catalog.every_copy(raise_error)]


def _each_session(catalog: Catalog) -> list[str]:
    return catalog.paths(required=True)


def _bag(store: Store, partition_size: int, work: Work, choose: Callable[[Catalog], list[str]] = _each_session) -> Any:
    if partition_size < 1:
        raise InputError("partition_size must be at least 1")
    refs = sorted(map(quote, choose(store.catalog)))
    sessions = dask.bag.from_sequence(refs, partition_size=partition_size)  # type: ignore[no-untyped-call]
    return sessions.map_partitions(partial(_run_share, store.catalog.folders, store.catalog.aliases, work))


def _run_share(folders: Sequence[str], aliases: dict[str, str], work: Work, refs: list[str]) -> list[Any]:
    disk = Disk()
    disk.workers = 1  # Dask has the cores
    store = Store(folders, disk=disk)
    store.catalog.aliases = aliases  # so that a worker names each file as the commands do, without a listing
    return list(work(store, list(refs)))
