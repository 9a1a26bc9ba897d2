"""What a rule is: a cue, and a way to read the values that may be secrets at that cue."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..patterns import regex
from ..spans import Span, line_start
from .names import Kind
from .syntax import Value, read_value
from .values import Evidence, is_secret

_LOOK_BEHIND = 300


class Candidate(NamedTuple):
    """A value in a place where secrets are kept. Output is held back for one, even before it can be judged."""

    span: Span
    is_secret: bool


class Rule(NamedTuple):
    """`cue` is an RE2 pattern within one line, which must also match that text inside JSON strings at any depth."""

    cue: bytes
    read: Callable[[bytes, int], Iterable[Candidate]]


def judged(data: bytes, value: Value, kind: Kind, evidence: Evidence) -> Candidate:
    span = Span(value.start, value.end, label_of(kind))
    return Candidate(span, is_secret(data[value.start : value.end], kind, evidence, value.quoted))


def label_of(kind: Kind) -> str:
    return {Kind.PASSWORD: "password", Kind.AUTHORIZATION: "authorization"}.get(kind, "secret")


def after(cue: bytes, lead: bytes, kind: Kind = Kind.PASSWORD, evidence: Evidence = Evidence.CERTAIN) -> Rule:
    """Make a rule for the value that follows `lead`, which is matched at the cue, or for its group `value`."""

    def read(data: bytes, at: int) -> Iterator[Candidate]:
        if match := regex(lead).match(data, at):
            is_marked = "value" in match.re.groupindex
            value = Value(*match.span("value"), True) if is_marked else read_value(data, match.end())
            yield judged(data, value, kind, evidence)

    return Rule(cue, read)


def before(cue: bytes, pattern: bytes, evidence: Evidence = Evidence.CERTAIN) -> Rule:
    """Make a rule for a password that is the group `value` of a pattern that ends at the cue."""

    def read(data: bytes, at: int) -> Iterator[Candidate]:
        if match := regex(pattern + rb"\Z").search(data, near_line_start(data, at), at):
            yield judged(data, Value(*match.span("value"), True), Kind.PASSWORD, evidence)

    return Rule(cue, read)


def near_line_start(data: bytes, at: int) -> int:
    """Return the start of the line, or of its last few hundred bytes before `at`."""
    floor = max(0, at - _LOOK_BEHIND)
    return floor + line_start(data[floor:at], at - floor)
