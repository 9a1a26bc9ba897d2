"""The entry that each record's key stands for."""

from ..store.session import Session

_NAMESPACE = "record"
_RECENT_KEYS = 20_000
_FILTER_BITS = 1 << 25


class RecordIndex:
    """A cache before the session's own index. In a session that began empty, a filter answers for most new keys."""

    def __init__(self, session: Session, is_empty: bool) -> None:
        self._session = session
        self._began_empty = is_empty
        self._recent: dict[str, int] = {}
        self._filter = bytearray()

    def get(self, key: str) -> int | None:
        if (number := self._recent.get(key)) is not None:
            return number
        if self._began_empty:
            byte, bit = divmod(hash(key) % _FILTER_BITS, 8)
            if not (self._filter and self._filter[byte] >> bit & 1):
                return None
        return self._session.lookup(_NAMESPACE, key)

    def set(self, key: str, number: int) -> None:
        self._session.remember(_NAMESPACE, key, number)
        if len(self._recent) >= _RECENT_KEYS:
            self._filter = self._filter or bytearray(_FILTER_BITS // 8)
            for old in self._recent:
                byte, bit = divmod(hash(old) % _FILTER_BITS, 8)
                self._filter[byte] |= 1 << bit
            self._recent = {}
        self._recent[key] = number
