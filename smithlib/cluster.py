"""Search, verification and entry scans as Dask bags. Each worker runs the code of the commands on its share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import dask.bag

from .core.entryjson import entry_to_json
from .core.errors import InputError, SmithError, raise_error
from .core.refs import quote
from .storage import Disk
from .store.api import Store

_SESSIONS_PER_PARTITION = 200


def grep(
    store: Store, pattern: str | list[str], *, partition_size: int = _SESSIONS_PER_PARTITION, **options: Any
) -> Any:
    """A bag of matches. Takes the options of `Store.grep`, but for `limit`: use the bag's `take`."""
    options = {name: [*value] if isinstance(value, Iterator) else value for name, value in options.items()}
    store.grep(pattern, (), limit=None, **options)  # so that a bad pattern fails here
    return _bag(store, partition_size, partial(_grep, pattern, options))


def verify(store: Store, *, partition_size: int = _SESSIONS_PER_PARTITION, **options: Any) -> Any:
    """A bag of findings. Takes the options of `Store.verify`."""
    return _bag(store, partition_size, partial(Store.verify, **options))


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


def _bag(store: Store, partition_size: int, work: Callable[[Store, list[str]], Iterable[Any]]) -> Any:
    if partition_size < 1:
        raise InputError("partition_size must be at least 1")
    refs = sorted(quote(path) for path in store.catalog.paths(required=True))
    sessions = dask.bag.from_sequence(refs, partition_size=partition_size)  # type: ignore[no-untyped-call]
    return sessions.map_partitions(partial(_run_share, store.path, work))


def _run_share(path: str, work: Callable[[Store, list[str]], Iterable[Any]], refs: list[str]) -> list[Any]:
    disk = Disk()
    disk.workers = 1  # Dask has the cores
    return list(work(Store(path, disk=disk), list(refs)))
