"""The observer: a live, read-only, full-screen view of a session."""

from __future__ import annotations

import os
import sys

from ..core.errors import InputError
from ..core.refs import SUFFIX, parse_ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.api import RefLike, Store


def observe(store: Store, ref: RefLike) -> int:
    """Show a session until the user quits, starting at the entry that the ref names. Returns the exit status."""
    ref = parse_ref(ref)
    with store.open(ref, on_damage=lambda _: None) as reader:
        if ref.entry is not None:
            reader.link(ref.entry)  # raises if there is no such entry
        if not (os.isatty(0) and os.isatty(1)) or os.environ.get("TERM") == "dumb":
            raise InputError(f"the observer needs a terminal; without one, use: smith-cat -f {reader.id}")
        from ..render.safe import one_line
        from .screen import CHROME, Screen
        from .viewer import Viewer
        from .worker import Worker

        columns, rows = os.get_terminal_size(1)
        size = columns or 80, max((rows or 24) - CHROME, 1)
        viewer = Viewer(store, reader, *size)
        viewer.open_at(ref.entry)
        worker = Worker(viewer)
        try:
            return Screen(worker, size, os.path.basename(reader.path).removesuffix(SUFFIX) + ".md").run()
        finally:
            worker.stop()
            viewer.follower.close()
            for receipt in filter(None, viewer.receipts):
                print(f"smith-run: {one_line(receipt)}", file=sys.stderr, flush=True)
