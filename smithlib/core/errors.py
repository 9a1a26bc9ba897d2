"""Every failure that a user can meet. Each carries its message and its exit status."""

from __future__ import annotations


class SmithError(Exception):
    """A failure whose message names the cause and is fit to show as it is."""

    status = 2


class Notice(SmithError):
    """Something that the user should know, though the command succeeds."""

    status = 0


class InputError(SmithError, ValueError):
    """An argument, pattern or entry is malformed, or past a stated limit."""


class NotFoundError(SmithError, LookupError):
    """A ref names no session or entry, or more than one session."""


class MissingKeyError(SmithError):
    """Sealed values were asked for, and the key that sealed them is not here."""


class ExistsError(SmithError):
    """A session with that id is already in the store."""


class NewerFormatError(SmithError):
    """The file needs a later release."""


class WriteError(SmithError):
    """A change could not be made durable. What was acknowledged before it is safe."""


class BusyError(SmithError):
    """Another writer holds the session."""

    status = 75

    def __init__(self, message: str, pid: int | None = None) -> None:
        super().__init__(message)
        self.pid = pid

    @classmethod
    def held(cls, label: str, pid: int | None) -> BusyError:
        """The error for a session whose lock is taken, naming the holder if that is known."""
        return cls(f"{label}: another writer holds the session{f' (pid {pid})' if pid else ''}", pid)


class DamageError(SmithError):
    """Stored bytes fail their checks. `start` and `end` are file offsets, where known."""

    def __init__(self, message: str, start: int = 0, end: int = 0, has_advice: bool = False) -> None:
        super().__init__(message)
        self.start = start
        self.end = end
        self.has_advice = has_advice

    def advising(self, advice: str) -> DamageError:
        """The same error, saying how to go on unless it already does."""
        return self if self.has_advice else DamageError(f"{self}; {advice}", self.start, self.end, True)

    def for_writer(self, label: str) -> DamageError:
        return self.advising(f"refusing to write; copy what is intact with: smith-fork --salvage {label}")


def raise_error(error: Exception) -> None:
    """The default for every `on_error` and `on_damage`."""
    raise error


def as_smith_error(error: Exception, label: str) -> SmithError:
    if isinstance(error, SmithError):
        return error
    kind = NotFoundError if isinstance(error, FileNotFoundError) else SmithError
    return kind(f"{label}: {getattr(error, 'strerror', None) or error}")
