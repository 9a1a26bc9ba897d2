"""The observer: a live, read-only, full-screen view of a session."""

import os
import sys

from ..core.errors import InputError
from ..core.model import Ref
from ..core.refs import parse_ref
from ..render.safe import one_line
from ..store.api import Store
from .keys import KEYS
from .screen import CHROME, Screen
from .viewer import Viewer
from .worker import Worker


def observe(store: Store, ref: Ref | str) -> int:
    """Shows a session until the user quits, starting at the entry that the ref names. Returns the exit status."""
    ref = parse_ref(ref)
    with store.open(ref, on_damage=lambda _: None) as reader:
        if ref.entry is not None:
            reader.check_number(ref.entry)
        if not (os.isatty(0) and os.isatty(1)) or os.environ.get("TERM") == "dumb":
            raise InputError(f"the observer needs a terminal; without one, use: smith-cat -f {reader.id}")
        columns, rows = os.get_terminal_size(1)
        size = columns or 80, max((rows or 24) - CHROME, 1)
        viewer = Viewer(store, reader, *size)
        viewer.open_at(ref.entry)
        worker = Worker(viewer)
        try:
            return Screen(worker, size, KEYS).run()
        finally:
            worker.stop()
            viewer.follower.close()
            for receipt in filter(None, viewer.receipts):
                print(f"smith-run: {one_line(receipt)}", file=sys.stderr, flush=True)
