"""Secrets that follow a secret's name: in an assignment, a flag, a call, an element, a record or a sentence."""

from collections.abc import Iterator

from ..patterns import regex
from ..spans import Span
from .assignments import assigned
from .namecues import AT_THE_NAME, BEFORE_THE_NAME
from .names import NAME_END, Kind, Name, kind_of, name_at
from .rule import Candidate, Rule, judged
from .syntax import NEXT_LINE, QUOTE, Value, read_setting, read_value
from .values import Evidence

_TO_THE_LAST_WORD = rb"""[\w-]++[\\"' :=>]{0,8}?[\w./:-]{0,60}(?=%s)""" % NAME_END

# What must stand before a name, and after it, for it to name an XML element or a record.
_BEFORE_AN_ELEMENT = rb"""<(?:\w{1,20}:)?\Z|(?:name|key)=["']\Z"""
_REST_OF_THE_TAG = rb"""["']?(?: [^<>\r\n]{0,120})?>\s{0,40}+"""
_CONTENT = rb"<!\[CDATA\[([^\r\n]{0,8192}?)(?:\]\]>|\Z)|([^<\r\n]{0,8192}+)(?=\s{0,40}+(?:</|\Z))"
_BEFORE_A_FIELD = rb"""(?i:name|key|id)[\\"' :=>]{1,8}[\w./:-]{0,60}\Z"""
_OPENS_A_RECORD = QUOTE + rb"?(?::? ?\{|:\r?\n)"
_TO_THE_VALUE_FIELD = (
    rb"(?s:(?![Nn]ame\W{0,3}[:=]|[}]|/>|\n\n).){0,160}?"
    rb"(?:(?:\b|Parameter)(?i:value|default)%s?[ \t]*+[:=][ \t]*+|--value |(<(?:(?:param-)?value|string)>))" % QUOTE
)

# What code puts between a name and the string that is its default, its argument or its wrapped value.
_GLUE = rb"[ \t,()\[\]{|?:=.]|default|or |new |str\b|[A-Za-z_:]{1,24}+\("
_TO_A_LITERAL = rb"%s?+(?:%s){1,24}?(?=[bru]?%s)" % (QUOTE, _GLUE, QUOTE)
_SENTENCE = (
    rb"(?: is \w{1,12})? for [^\r\n:]{1,80}?(?:: | is |:%s)"
    rb"|(?: (?:is|was|has been|will be))?(?: now| (?:re)?set to| changed to):? | (?:is|was|will be):? "
) % NEXT_LINE
_SPACE = rb"%s?+\**+(?:[ \t]*+\|[ \t]*+|,(?=\S)|(%s)|[ \t]++(?:[0-9] |<<< )?)(?!-[-a-z])" % (QUOTE, NEXT_LINE)
_SETS_A_VARIABLE = rb"\b(?:ENV|ARG|[sS]et[eE]nv|setx|set -\w{1,3}|\w++_param|configure set) \Z"
_DIRECTIVES = (b"requirepass", b"masterauth", b"rootpw", b"bindpw", b"auth_pass")
_NETRC = rb"\b(?:login|machine) ++\S++\s++password\Z"
_ABOUT_A_FLAG = rb"[A-Z_]++\b(?![-!^+])|(?:flags?|options?|arguments?|and|with|from|when)\b"


def _read(data: bytes, at: int) -> Iterator[Candidate]:
    """Try each way in which a name can be tied to a value, until one gives a secret."""
    if name := name_at(data, at):
        for form in assigned, _in_an_element, _in_a_record, _in_a_literal, _in_the_next_word:
            for candidate in form(data, name):
                yield candidate
                if candidate.is_secret:
                    return


def _read_further_on(data: bytes, at: int) -> Iterator[Candidate]:
    if match := regex(_TO_THE_LAST_WORD).match(data, at):
        yield from _read(data, match.end())


def _in_an_element(data: bytes, name: Name) -> Iterator[Candidate]:
    if (tag := regex(_REST_OF_THE_TAG).match(data, name.end)) and name.follows(_BEFORE_AN_ELEMENT):
        yield from _content(data, tag.end(), name.kind)


def _content(data: bytes, at: int, kind: Kind) -> Iterator[Candidate]:
    if match := regex(_CONTENT).match(data, at):
        yield judged(data, Value.last_group(match), kind, Evidence.ASSIGNED)


def _in_a_record(data: bytes, name: Name) -> Iterator[Candidate]:
    """The name is one field of a record, or stands at its head, and the value is another field."""
    is_in_a_record = regex(_OPENS_A_RECORD).match(data, name.end) or name.follows(_BEFORE_A_FIELD)
    if not (is_in_a_record and (field := regex(_TO_THE_VALUE_FIELD).match(data, name.end))):
        return
    if field[1]:
        yield from _content(data, field.end(), name.kind)
    else:
        evidence = Evidence.CERTAIN if name.text.isupper() and b":" in field[0] else Evidence.ASSIGNED
        yield judged(data, read_value(data, field.end()), name.kind, evidence)


def _in_a_literal(data: bytes, name: Name) -> Iterator[Candidate]:
    if match := regex(_TO_A_LITERAL).match(data, name.end):
        is_variable = name.text.rpartition(b".")[2].isupper()
        is_default = is_variable and regex(rb"(?i:env|define)").search(name.lead + name.text)
        evidence = Evidence.ASSIGNED if is_default or _is_being_set(name) else Evidence.NEARBY
        yield judged(data, read_value(data, match.end()), name.kind, evidence)


def _in_the_next_word(data: bytes, name: Name) -> Iterator[Candidate]:
    """No sign ties the value to the name, so it must look like a secret unless a command or a directive sets it."""
    if sentence := regex(_SENTENCE).match(data, name.end):
        yield judged(data, read_value(data, sentence.end()), name.kind, Evidence.NEARBY)
    elif not (space := regex(_SPACE).match(data, name.end)):
        return
    elif regex(_NETRC).search(data, max(0, name.end - 120), name.end) and not space[1]:
        read = read_setting if name.starts_line else read_value
        yield judged(data, read(data, space.end()), name.kind, Evidence.CERTAIN)
    elif not space[1] or name.is_flag or (name.starts_line and name.text.isupper()):
        value = read_value(data, space.end())
        is_help = space[1] or b"  " in space[0] or (not value.quoted and regex(_ABOUT_A_FLAG).match(data, value.start))
        yield judged(
            data, value, name.kind, Evidence.CERTAIN if _is_being_set(name) and not is_help else Evidence.NEARBY
        )


def _is_being_set(name: Name) -> bool:
    return name.is_flag or name.text in _DIRECTIVES or name.follows(_SETS_A_VARIABLE)


def keyed(name: bytes, text: bytes) -> list[Span]:
    """Find the secret in a string that goes by a name in a JSON value."""
    kind = kind_of(name)
    if kind is None or b"\n" in text.rstrip() or (name.startswith(b"--") and text.startswith(b"--")):
        return []
    evidence = Evidence.CERTAIN if name.isupper() or name.startswith(b"--") else Evidence.ASSIGNED
    candidate = judged(text, Value(0, len(text), True), kind, evidence)
    return [candidate.span] if candidate.is_secret else []


RULES = [*(Rule(cue, _read) for cue in AT_THE_NAME), *(Rule(cue, _read_further_on) for cue in BEFORE_THE_NAME)]
