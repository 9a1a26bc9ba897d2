"""What tokens cost. The price library takes longer to load than a report takes to make, so its rates are cached."""

from __future__ import annotations

import marshal
import os
from importlib.machinery import PathFinder

from ..core.xdg import user_path
from .counts import QUARTERS_A_DAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .library import Schedule


class Prices:
    """The rates of some models."""

    def __init__(self, models: Iterable[str]) -> None:
        path, stamp = _cache_path(), _library_stamp()
        self._schedules = _load(path, stamp)
        if missing := set(models) - set(self._schedules):
            from .library import schedule_of

            self._schedules |= {model: schedule_of(model) for model in missing}
            _save(path, stamp, self._schedules)

    def rates(self, model: str, quarter: int, size: int) -> list[float] | None:
        """Dollars for a token of each of USAGE_COUNTS at that time. None if the model is unknown."""
        schedule, time_of_day = self._schedules[model], quarter % QUARTERS_A_DAY
        for first, start, stop, rates in reversed(schedule):
            is_in_hours = start <= time_of_day < stop if start <= stop else not stop <= time_of_day < start
            if quarter >= first and is_in_hours:
                return rates[size]
        return schedule[0][3][size] if schedule else None


def _cache_path() -> str:
    return user_path("cache", "smith", "prices")


def _library_stamp() -> str:
    """A text that changes when the library or smith is installed anew."""
    spec = PathFinder.find_spec("genai_prices")
    installed = os.stat(spec.origin).st_ctime_ns if spec and spec.origin else 0
    return f"{installed} {os.stat(__file__).st_ctime_ns}"


def _load(path: str, stamp: str) -> dict[str, Schedule]:
    try:
        with open(path, "rb") as file:
            return dict(marshal.loads(file.read())[stamp])
    except (OSError, EOFError, ValueError, TypeError, LookupError):
        return {}


def _save(path: str, stamp: str, schedules: dict[str, Schedule]) -> None:
    temporary = f"{path}.{os.getpid()}"
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(temporary, "wb") as file:
            file.write(marshal.dumps({stamp: schedules}))
        os.replace(temporary, path)
    except OSError:
        pass  # the next report loads the library again
