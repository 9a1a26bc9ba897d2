"""Secrets that follow a secret's name: in an assignment, a flag, a call, an element, a pair of fields or a sentence."""

from collections.abc import Iterator
from typing import NamedTuple

from ..patterns import regex
from ..spans import Span
from .names import SUFFIX, TAIL, WORD, Kind, kind_of, name_ending_at
from .rule import Candidate, Rule, judged, label_of, near_line_start
from .syntax import MARGIN, NEXT_LINE, QUOTE, Value, read_setting, read_value
from .values import Evidence, is_secret, is_stand_in, looks_random

_NAME = WORD + TAIL + rb"?(?<![.-])(?![A-Za-z0-9])"
_LONGEST_NAME = 64
_TYPE = rb"(?:: ?&?(?:'static )?(?:\w{1,12}\[)?(?i:str|string)\]?\??| string)(?= ?=)"
_SIGN = rb"%s?\]?(?:\[[0-9]*+\]|\*\*| [0-9](?=:))?(?:%s)?[ \t]*+(?P<sign>[:?]=|=>|<-(?= )|=(?!= )|:(?!:))" % (
    QUOTE,
    _TYPE,
)
_DECORATION = rb"(?:\*\*(?= ))?[ \t]*+(?:(?:&[a-z_]{1,20}|!!str|!unsafe) )?"  # bold, or a YAML anchor or tag
_CONTINUED = rb"(?:[|>][+-]?|[(\[])?" + NEXT_LINE
# What code puts between a name and the string that is its default, its argument or its wrapped value.
_TO_A_LITERAL = (
    rb"%s?+(?:[ \t,()\[\]{|?:=.]|default|or |new |str\b|[A-Za-z_:]{1,24}+\()"
    rb"{1,24}?(?=[bru]?%s)" % (QUOTE, QUOTE)
)
_SPACE = rb"%s?+\**+(?:[ \t]*+\|[ \t]*+|%s|[ \t]++(?:[0-9] )?)(?!-[-a-z])" % (QUOTE, NEXT_LINE)
_SENTENCE = rb"(?:(?: is \w{1,12})? for [^\r\n:]{1,40}?(?:: | is )| (?:is|was|will be)(?: now| set to)?:? )"
_ELEMENT = rb"""(?:["']?(?: [^<>\r\n]{0,120})?)>\s{0,40}+"""
_CONTENT = rb"<!\[CDATA\[(?P<cdata>[^\r\n]*?)(?:\]\]>|\Z)|(?P<text>[^<\r\n]*+)(?=\s{0,40}</|\Z)"
_FIELD = (
    rb"(?s:(?![Nn]ame\W{0,3}[:=]|[}]|/>|\n\n).){0,160}?"
    rb"(?:(?:\b|Parameter)(?i:value|default)%s?[ \t]*+[:=][ \t]*+|--value |(?P<element><(?:value|string)>))" % QUOTE
)

# What must stand before the name for each of these to count.
_AS_A_FIELD = rb"""(?i:name|key|id|variable|output)(?:[\\"' :=>]{1,8})[\w./:-]{0,60}\Z"""
_AS_AN_ELEMENT = rb"""<(?:\w{1,20}:)?\Z|(?:name|key)=["']\Z"""
_AS_A_COMMAND = rb"(?:\b(?:ENV|ARG|[sS]et[eE]nv|setx|set -\w{1,3}|\w++_param|configure set)|\blogin\s++\S++\s*?)\s\Z"
_AS_A_SETTING = MARGIN + rb"(?:[-#] ?|export )?"
_DIRECTIVES = (b"requirepass", b"masterauth", b"rootpw", b"bindpw", b"auth_pass")

_IN_A_CONNECTION_STRING = rb"""\{([^}\r\n]++)|([^;\s"'\\]++)"""
_SCHEME = rb"(?:[A-Za-z][\w-]{1,20} {1,4}(?:token=%s?)?)" % QUOTE
_SEVERAL_WORDS = rb"[^\s,;(){}\[\]=]++(?: [^\s,;(){}\[\]=#/|&-][^\s,;(){}\[\]=/]*+){0,23}(?=[ \t]*+(?:[\r\n]|\Z)|  ?#)"
_NOT_IN_A_PASSPHRASE = frozenset(
    b"the a an to for of is are if or and in on with not must be as from that this no yes new await str string optional"
    b" psql pg_dump mysql npm npx node yarn make docker python python3 go cargo bash sh".split()
)


class _Name(NamedTuple):
    text: bytes
    kind: Kind
    lead: bytes  # what stands before it on its line
    end: int

    @property
    def is_flag(self) -> bool:
        return self.text.startswith(b"-") and not self.lead[-1:].isalnum()

    @property
    def starts_line(self) -> bool:
        return bool(regex(_AS_A_SETTING).fullmatch(self.lead))


def _read(data: bytes, at: int) -> Iterator[Candidate]:
    match = regex(_NAME).search(data, at, at + _LONGEST_NAME)
    if not match or not (kind := kind_of(text := name_ending_at(data, match.start(), match.end()))):
        return
    if text.rpartition(b" ")[2] == b"PASS" and not data.startswith(b"=", match.end()):
        return  # a test runner's verdict
    start = match.end() - len(text)
    name = _Name(text, kind, data[near_line_start(data, start) : start], match.end())
    for form in _assigned, _in_element, _in_field, _beside:
        for candidate in form(data, name):
            yield candidate
            if candidate.is_secret:
                return


def _value_at(data: bytes, value: Value, kind: Kind, evidence: Evidence) -> Candidate:
    return _credentials(data, value.start) if kind is Kind.AUTHORIZATION else judged(data, value, kind, evidence)


def _assigned(data: bytes, name: _Name) -> Iterator[Candidate]:
    match = regex(_SIGN + _DECORATION).match(data, name.end)
    if not match:
        return
    at = match.end()
    if match[0] == b":" and name.lead.endswith((b":", b"//")):
        return  # a field of an ARN, or a URL's user, whose password ends at the @
    if name.lead.endswith(b"${") and (default := regex(rb"-?([^}\s]*+)").match(data, at)):
        yield judged(data, Value(*default.span(1), True), name.kind, Evidence.CERTAIN)
    elif continued := regex(_CONTINUED).match(data, at):
        value = read_setting(data, continued.end())
        if regex(rb"(?<!:)[\"']?[,;)]?[ \t]*+(?:[\r\n]|\Z)").match(data, value.end):
            yield _value_at(data, value, name.kind, Evidence.ASSIGNED if value.quoted else Evidence.NEARBY)
    elif name.lead.endswith(b";") and (field := regex(_IN_A_CONNECTION_STRING).match(data, at)):
        kind = Kind.PASSWORD if name.text.lower() == b"pwd" else name.kind
        yield judged(data, Value(*field.span(field.lastindex or 0), False), kind, Evidence.CERTAIN)
    else:
        value = (read_setting if name.starts_line else read_value)(data, at)
        is_shell = match[0] == b"=" and (name.text.isupper() or name.is_flag)
        is_shell &= value.quoted or not data.startswith((b",", b")"), value.end)
        if name.starts_line and not value.quoted and name.kind is Kind.PASSWORD:
            yield from _passphrase(data, at, is_shell)
        yield _value_at(data, value, name.kind, Evidence.CERTAIN if is_shell else Evidence.ASSIGNED)


def _passphrase(data: bytes, at: int, is_shell: bool) -> Iterator[Candidate]:
    """Plain words that end a line of a configuration file are a password, unless they read as prose or code."""
    if match := regex(_SEVERAL_WORDS).match(data, at):
        words = match[0].split()
        is_plain = regex(rb"[A-Za-z][a-z0-9]*+(?:[ -][A-Za-z]?[a-z0-9]*+)*+!?").fullmatch(match[0])
        is_text = not _NOT_IN_A_PASSPHRASE.isdisjoint(map(bytes.lower, words)) or b"pass" in match[0].lower()
        is_command = is_shell and looks_random(words[0])
        is_real = bool(is_plain) and len(match[0]) >= 6 and not (is_text or is_command or any(map(is_stand_in, words)))
        yield Candidate(Span(*match.span(), "password"), is_real)


def _in_element(data: bytes, name: _Name) -> Iterator[Candidate]:
    if regex(_AS_AN_ELEMENT).search(name.lead) and (tag := regex(_ELEMENT).match(data, name.end)):
        yield from _content(data, tag.end(), name.kind)


def _content(data: bytes, at: int, kind: Kind) -> Iterator[Candidate]:
    if match := regex(_CONTENT).match(data, at):
        yield _value_at(data, Value(*match.span(match.lastgroup or 0), True), kind, Evidence.ASSIGNED)


def _in_field(data: bytes, name: _Name) -> Iterator[Candidate]:
    """The name is one field of a record, or heads it, and the value is another."""
    is_head = regex(QUOTE + rb"?:(?: ?\{|\r?\n)").match(data, name.end)
    if not (is_head or regex(_AS_A_FIELD).search(name.lead)):
        return
    if field := regex(_FIELD).match(data, name.end):
        if field.lastgroup == "element":
            yield from _content(data, field.end(), name.kind)
        else:
            is_set = name.text.isupper() and b":" in field[0]
            yield _value_at(
                data, read_value(data, field.end()), name.kind, Evidence.CERTAIN if is_set else Evidence.ASSIGNED
            )


def _beside(data: bytes, name: _Name) -> Iterator[Candidate]:
    """No sign ties the value to the name, so it must look like a secret unless a command or directive sets it."""
    is_set = name.is_flag or name.text in _DIRECTIVES or regex(_AS_A_COMMAND).search(name.lead)
    if match := regex(_TO_A_LITERAL).match(data, name.end):
        is_variable = name.text.rpartition(b".")[2].isupper()
        is_default = is_variable and regex(rb"(?i:env|define)").search(name.lead + name.text)
        evidence = Evidence.ASSIGNED if is_set or is_default else Evidence.NEARBY
        yield _value_at(data, read_value(data, match.end()), name.kind, evidence)
    if match := regex(_SENTENCE).match(data, name.end):
        yield judged(data, read_value(data, match.end()), name.kind, Evidence.NEARBY)
    elif (match := regex(_SPACE).match(data, name.end)) and (name.is_flag or b"\n" not in match[0]):
        is_netrc = name.text == b"password" and name.starts_line and _follows_login(data, name)
        value = (read_setting if is_netrc else read_value)(data, match.end())
        is_certain = is_netrc or (is_set and not regex(rb"\n|  ").search(match[0]) and not _is_prose(data, value))
        yield _value_at(data, value, name.kind, Evidence.CERTAIN if is_certain else Evidence.NEARBY)


def _follows_login(data: bytes, name: _Name) -> bool:
    return bool(regex(rb"\b(?:login|machine|user) ++\S++\s").search(data, max(0, name.end - 120), name.end))


def _is_prose(data: bytes, value: Value) -> bool:
    """Whether a word after a flag belongs to a sentence about it, or to its help text."""
    return not value.quoted and bool(
        regex(rb"[A-Z_]++\b(?![-!^+])|(?:flag|option|argument|and|with|from|when)\b").match(data, value.start)
    )


def _credentials(data: bytes, at: int) -> Candidate:
    match = regex(rb"(%s)?([\w.~+/=:-]*+)" % _SCHEME).match(data, at)
    assert match
    scheme, value = (match[1] or b"").lower(), match[2].rstrip(b".:")
    is_basic = scheme.startswith(b"basic") and regex(rb".[a-z0-9]*+[A-Z][A-Za-z0-9+/=]*+\Z").match(value)
    evidence = Evidence.ASSIGNED if scheme.startswith((b"bearer", b"token")) else Evidence.NEARBY
    is_real = bool(is_basic and len(value) >= 8) or is_secret(value, Kind.TOKEN, evidence, bool(scheme))
    return Candidate(Span(match.start(2), match.start(2) + len(value), "authorization"), is_real)


def keyed(name: bytes, value: bytes) -> list[Span]:
    """Find the secret in a string that is the value of a JSON key."""
    kind = kind_of(name)
    if kind is None or b"\n" in value.rstrip() or (name.startswith(b"--") and value.startswith(b"--")):
        return []
    if kind is Kind.AUTHORIZATION:
        candidate = _credentials(value, 0)
        return [candidate.span] if candidate.is_secret else []
    evidence = Evidence.CERTAIN if name.isupper() or name.startswith(b"-") else Evidence.ASSIGNED
    return [Span(0, len(value), label_of(kind))] if is_secret(value, kind, evidence, True) else []


def _read_field_name(data: bytes, at: int) -> Iterator[Candidate]:
    """Read from the last secret's word of a name whose cue is what stands before it."""
    if match := regex(rb"""[\w-]++[\\"' :=>]{0,8}?[\w./:-]{0,60}(?=%s)""" % _NAME).match(data, at):
        yield from _read(data, match.end())


# The cues are as narrow as they can be, since code is full of secrets' names. After a name that has innocent
# meanings, the value must soon show something that words and numbers lack.
_PASSWORD = rb"(?i:passw(?:or)?d|passphrase|passcode|requirepass|masterauth|rootpw|bindpw|[_.-]pass|_pw|psk|pwd)"
_STRONG = rb"(?:%s|(?i:secret(?:_?key)?|api_?key|mnemonic))" % _PASSWORD
_Q = rb"""(?:\\*["'`])"""
_CLOSE = rb"""[\\"'`\]\[*]*(?:[ \t]|\\+t)*"""
_END = rb'(?:[\r\x00]|\\+[rn]|"[,}\]]|(?m:$))'
_GAP = rb"(?:[^\w\n.-]|\\t)(?:[^\w\n]|\\t)*"
_ODD = rb'[^\s"\\]{3,}?(?:[A-Za-z][0-9!@#$%^&*+]|[0-9][A-Za-z]|[a-z][A-Z][a-z][A-Z]|[A-Z]{2}[a-z][A-Z]|[A-Z][a-z][A-Z]{2}|[0-9]{6})'
_FURTHER_WORDS = rb"[0-9][0-9]?|[_.-][\w.-]+?|[A-Z][a-z][A-Za-z0-9]*?"
_GLUE = rb"(?:(?:is|was|or|default|unwrap_or|[sS]tr(?:ing)?|[0-9])%s){0,2}" % _GAP
_NAME_CUES = [
    rb"(?:%s|(?i:authorization))%s?%s(?:[:=\x00]|\?=|<-| string =)" % (_STRONG, SUFFIX, _CLOSE),
    rb"(?:KEY|TOKEN|AUTH|CREDENTIALS?|CREDS|_PAT|_SALT)%s?%s[:=\x00]" % (SUFFIX, _CLOSE),
    rb"%s(?:%s)?%s%s%s" % (WORD, _FURTHER_WORDS, _GAP, _GLUE, _ODD),
    rb"%s%s? ?(?::|:?=) ?(?:[|>(\[][+-]?)?%s" % (WORD, _CLOSE, _END),
    rb"%s(?:: ?[&A-Za-z][\w' \[\]?]*?)? :?= ?(?:new |\[\])?(?:[\w:]+\()?%s[^\s\"'\\]{8}" % (WORD, _Q),
    rb"(?i:_keys|secrets|passwords|apikeys)%s[:=\x00]|TOKENS=[A-Za-z]" % _CLOSE,
    rb"%s(?: Type=|%s?>|%s? ?%s| [^\s\"\\]{4,}%s| %s[^\s\"\\]| for | is \w+ for | \\+%s|%s: ?\{)"
    % (_PASSWORD, _Q, _Q, _END, _END, _Q, _END, _Q),
    rb"""(?:%s|SECRET(?:_KEY)?)[\\"')\]]* ?(?:,|or|\|\||\?[?:]|\{) *(?:default=)?%s[^\s"'\\]""" % (_PASSWORD, _Q),
    rb"(?i:key|token|secret) (?:for [\w @.-]+?(?::| is) %s|will be|is now|is set)|(?i:secret|token|key)%s: ?\{"
    % (_ODD, _Q),
    rb"(?i:authorization)%s?,? ?%s\w+ " % (_Q, _Q),
]
_LEAD_CUES = [
    rb"""--[a-z-]*%s(?:%s, ?| )%s?[^\s"'\\$.<-]{4}""" % (WORD, _Q, _Q),
    rb"""(?i:name|key|variable|output)%s?[ :=>]{1,3}%s?[\w./:-]*?%s(?:[\\"'<,\r]| --|(?m:$))""" % (_Q, _Q, WORD),
]

RULES = [
    *(Rule(cue, _read) for cue in _NAME_CUES),
    *(Rule(cue, _read_field_name) for cue in _LEAD_CUES),
    Rule(rb'Bearer [^\s"]{16}', lambda data, at: [_credentials(data, at)]),
]
