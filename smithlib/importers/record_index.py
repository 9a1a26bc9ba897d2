"""The entry that each record's key stands for."""

from ..storage import Reader, Writer

NAMESPACE = "record"
_RECENT_KEYS = 20_000
_FILTER_BITS = 1 << 25


class RecordIndex:
    """A cache before the session's own index. In a session that began empty, a filter answers for most new keys.

    Over a Reader it remembers only in memory, for a trial.
    """

    def __init__(self, session: Reader | Writer, is_empty: bool = False) -> None:
        self._session = session
        self._began_empty = is_empty
        self._recent: dict[str, int] = {}
        self._filter = bytearray()

    @property
    def reader(self) -> Reader:
        return self._session.reader if isinstance(self._session, Writer) else self._session

    def get(self, key: str) -> int | None:
        if (number := self._recent.get(key)) is not None:
            return number
        if self._began_empty:
            byte, bit = divmod(hash(key) % _FILTER_BITS, 8)
            if not (self._filter and self._filter[byte] >> bit & 1):
                return None
        return self._session.lookup(NAMESPACE, key)

    def set(self, key: str, number: int) -> None:
        if isinstance(self._session, Writer):
            self._session.remember(NAMESPACE, key, number)
        if len(self._recent) >= _RECENT_KEYS:
            self._filter = self._filter or bytearray(_FILTER_BITS // 8)
            for old in self._recent:
                byte, bit = divmod(hash(old) % _FILTER_BITS, 8)
                self._filter[byte] |= 1 << bit
            self._recent = {}
        self._recent[key] = number
