"""What a rule is: a cue, and a way to read the values that may be secrets at that cue."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..patterns import regex
from ..spans import OPENING, Span
from .names import Kind
from .randomness import is_noise
from .syntax import Value, near_line_start, read_value
from .values import Evidence, is_secret

# A quote and a line end for cues, which must match them inside JSON strings too.
CUE_QUOTE = rb"""(?:\\*["'`])"""
CUE_LINE_END = rb'(?:[\r\x00]|\\+[rn]|"[,}\]]|(?m:$))'

_CREDENTIALS = rb"""(?:([A-Za-z][\w-]{1,20}) {1,4}(?:token="?|["'] ?\+ ?["'])?)?([\w.~+/=:-]*+)"""
_MIXED_BASE64 = rb".[a-z0-9]*+[A-Z][A-Za-z0-9+/=]*+\Z"


class Candidate(NamedTuple):
    """A value in a place where secrets are kept. Output is held back for one, even before it can be judged."""

    span: Span
    is_secret: bool


class Rule(NamedTuple):
    """`cue` is an RE2 pattern within one line, which must also match that text inside JSON strings at any depth."""

    cue: bytes
    read: Callable[[bytes, int], Iterable[Candidate]]


def judged(data: bytes, value: Value, kind: Kind, evidence: Evidence) -> Candidate:
    if kind is Kind.AUTHORIZATION:
        return credentials(data, value.start)
    text = data[value.start : value.end]
    if OPENING in text and is_noise(head := text.partition(OPENING)[0]):
        text = head  # a placeholder stands for itself, but not for what is glued to its front
    span = Span(value.start, value.start + len(text), "password" if kind is Kind.PASSWORD else "secret")
    return Candidate(span, is_secret(text, kind, evidence, value.quoted))


def credentials(data: bytes, at: int) -> Candidate:
    """Judge the value of an Authorization header, which follows its scheme if it has one."""
    match = regex(_CREDENTIALS).match(data, at)
    assert match
    scheme, value = (match[1] or b"").lower(), match[2].rstrip(b".:")
    is_basic = scheme == b"basic" and len(value) >= 8 and bool(regex(_MIXED_BASE64).match(value))
    evidence = Evidence.ASSIGNED if scheme in (b"bearer", b"token") else Evidence.NEARBY
    span = Span(match.start(2), match.start(2) + len(value), "authorization")
    return Candidate(span, is_basic or is_secret(value, Kind.TOKEN, evidence, bool(scheme)))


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
