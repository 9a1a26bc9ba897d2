"""The observer: a live, read-only, full-screen view of a session, and the picker that leads to one."""

import os
import sys
from collections.abc import Sequence

from ..core.errors import InputError, SmithError
from ..core.model import Ref
from ..core.refs import parse_ref
from ..render.safe import one_line
from ..search.matcher import Matcher
from ..store.api import Store
from .keys import KEYS
from .picker import Picker
from .screen import BACK, CHROME, Screen
from .viewer import Viewer
from .worker import Worker


def observe(store: Store, ref: Ref | str) -> int:
    """Shows a session until the user quits, starting at the entry that the ref names. Returns the exit status."""
    status = _show(store, parse_ref(ref))
    return 0 if status == BACK else status


def pick(store: Store, among: Sequence[Ref] | None = None) -> int:
    """Lets the user choose sessions to observe, one after another, and returns the exit status."""
    if not _has_terminal():
        raise InputError("the picker needs a terminal; without one, use smith-find or smith-ls")
    picker, status = Picker(store, among), BACK
    while status == BACK:
        if isinstance(choice := picker.pick(), int):
            return choice
        try:
            status = _show(store, choice.ref, choice.matcher)
        except SmithError:
            continue  # the preview says why it cannot be shown
    return status


def _has_terminal() -> bool:
    return os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"


def _show(store: Store, ref: Ref, matcher: Matcher | None = None) -> int:
    with store.open(ref, on_damage=lambda _: None) as reader:
        if ref.entry is not None:
            reader.check_number(ref.entry)
        if not _has_terminal():
            raise InputError(f"the observer needs a terminal; without one, use: smith-cat -f {reader.id}")
        columns, rows = os.get_terminal_size(1)
        size = columns or 80, max((rows or 24) - CHROME, 1)
        viewer = Viewer(store, reader, *size)
        viewer.open_at(ref.entry, matcher)
        worker = Worker(viewer)
        try:
            return Screen(worker, size, KEYS).run()
        finally:
            worker.stop()
            viewer.follower.close()
            for receipt in filter(None, viewer.receipts):
                print(f"smith-run: {one_line(receipt)}", file=sys.stderr, flush=True)
