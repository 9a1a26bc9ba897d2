"""Entries as JSON: in pages, and as notifications that go out once each, in order, when durable."""

from __future__ import annotations

from collections.abc import Iterable
from threading import Lock

from ..core.errors import SmithError
from ..core.model import Entry
from ..render.cutting import cut
from ..render.jsonline import dumps, render_json
from ..residency import Residency
from .pipes import Output
from .protocol import MESSAGE_BYTES, notification

_PAGE_BYTES = 4 << 20


def page(entries: Iterable[Entry]) -> list[bytes]:
    """Render as many entries as fill a page, and at least one."""
    rendered, size = [], 0
    for entry in entries:
        rendered.append(b"".join(render_json(cut(entry, MESSAGE_BYTES)))[:-1])
        size += len(rendered[-1])
        if size >= _PAGE_BYTES:
            break
    return rendered


class Feeds:
    """Notifies the client of new entries: during a session's turn, and from a subscription until it is closed."""

    def __init__(self, sessions: Residency, output: Output) -> None:
        self._sessions = sessions
        self._output = output
        self._lock = Lock()
        self._sent: dict[str, int] = {}
        self._subscribed: set[str] = set()

    def subscribe(self, id: str, after: int) -> None:
        with self._lock:
            self._subscribed.add(id)
            self._sent[id] = after

    def unsubscribe(self, id: str) -> None:
        with self._lock:
            self._subscribed.discard(id)
            self._sent.pop(id, None)

    def begin_turn(self, id: str, after: int) -> None:
        with self._lock:
            self._sent.setdefault(id, after)

    def end_turn(self, id: str) -> None:
        self.catch_up(id)
        with self._lock:
            if id not in self._subscribed:
                self._sent.pop(id, None)

    def catch_up(self, id: str) -> None:
        if id not in self._sent:
            return
        with self._lock:
            try:
                while id in self._sent and not self._output.failure and self._send_page(id):
                    pass
            except (SmithError, OSError) as error:
                self._sent.pop(id)
                self._output.send(notification("session.notice", dumps({"session": id, "text": str(error)})))

    def _send_page(self, id: str) -> bool:
        with self._sessions.view(id) as view:
            saved = view.saved
            rendered = page(view.entries(self._sent[id] + 1, saved))
        for entry in rendered:  # outside the view: this may wait for the client
            self._output.send(notification("session.entry", entry))
        self._sent[id] += len(rendered)
        return bool(rendered) and self._sent[id] < saved
