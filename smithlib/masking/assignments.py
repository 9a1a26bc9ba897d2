"""Secrets that are known by what stands before them: a name, a flag, a header or a URL's user."""

from re import Match

from .heuristics import NAME_END, is_secret, is_stand_in, looks_random, name_kind
from .patterns import regex
from .spans import ALNUM, Span

# Stands between a key and its value, and between other strings, when a whole draft is scanned at once.
SEPARATOR = "\0"

# Cues must also fire on the same text inside JSON strings, at any depth.
_FLAG = rb"--[a-z-]{0,24}" + NAME_END
CUES = [
    NAME_END + rb"""[\\"'\]]*(?:[ \t]|\\+t)*[:=\x00]""",
    _FLAG + b" ",
    rb'Bearer [^\s"]{16}',
    rb':\\*/\\*/(?:[^\s/:"]*:[^\s/"]*|[\w-]{20,})@',
    rb""" (?:-u|--user) [\\"']*[\w.@-]+:""",
]

_NAME_BYTES = ALNUM + b"_-."
_SCHEME = rb"(?i:bearer|basic|token|apikey|bot|negotiate|digest|aws4-hmac-sha256) {1,4}"
_CREDENTIALS = rb"[\w.~+/=:-]{0,8192}+"
_VALUE = (
    rb'(?:[bru]?"(?P<double>(?:[^"\\\r\n]|\\[^\r\n]|\\\Z){0,8192}+)'
    rb"|[bru]?'(?P<single>[^'\r\n]{0,8192}+)"
    rb"""|\\{1,7}["'](?P<escaped>[^"'\\\r\n]{0,8192}+)"""
    rb"""|(?P<bare>[^\x00-\x20"'`\\]{0,8192}+))"""
)
_TYPED = rb": ?&?(?:str|[sS]tring) ?="
_ASSIGNMENT = rb"""(?P<name>%s)(?P<sign>(?:\\{0,7}["'])?\]?[ \t]{0,40}+(?:%s|:=|=>|=(?!=)|:(?!:))[ \t]{0,40}+)%s""" % (
    NAME_END,
    _TYPED,
    _VALUE,
)
_OPTION = rb"(?P<name>%s)(?P<sign> )(?!-)%s" % (_FLAG, _VALUE)
_URL = rb""":\\?/\\?/[^\s/:"'\\]{0,256}+:(?P<value>[^\s/"\\]{1,1024}%s"""
_URL_TOKEN = rb":\\?/\\?/(?P<value>[\w-]{%d,1024}+)"
_CURL = rb""" (?:-u|--user) \\?["']?[\w.@-]{1,256}+:(?P<value>[^\s"'\\]{1,1024}+)"""
_BEARER = rb"Bearer (?P<value>%s)" % _CREDENTIALS
_LONG = 256
_LONGEST = 8192
_NOT_ASCII = bytes(range(128, 256))


def keyed(name: bytes, value: bytes) -> list[Span]:
    """Find the secret in a string that is the value of a JSON key."""
    name = name[-64:]
    kind = name_kind(name)
    if kind and not regex(NAME_END + rb"\Z").search(name):
        return []  # no cue fires on it, and the result must not depend on what else is in the entry
    if kind == "authorization":
        return _credentials(value, 0)
    if kind and b"\n" not in value.rstrip() and is_secret(kind, value, literal=True, shell=_is_variable(name)):
        return [Span(0, len(value), _label(kind))]
    return []


def confirm(data: bytes, at: int) -> tuple[list[Span], int]:
    """Return the secret that the cue at `at` announces, and the place before which no other need be tried."""
    if data.startswith(b":", at):
        if (user := regex(_URL_TOKEN % 20 + b"@").match(data, at)) and is_secret("hint", user["value"], literal=True):
            return [Span(*user.span("value"), "secret")], at
        return _password(regex(_URL % b")@").match(data, at)), at
    if data.startswith(b" ", at):
        line = data[max(0, at - _LONG) : at].rpartition(b"\n")[2]
        return _password(regex(_CURL).match(data, at) if b"curl" in line else None), at
    if data.startswith(b"Bearer ", at):
        return [span for span in _credentials(data, at) if looks_random(data[span.start : span.end])], at
    match = regex(_OPTION if data.startswith(b"--", at) else _ASSIGNMENT).match(data, at)
    if not match:
        return [], at
    # A long value is read once, however many names it holds.
    return _assigned(data, match), match.end() if match.end() - at > _LONG else at


def unfinished(data: bytes) -> int:
    """Return where a value begins that runs to the end, so that it cannot be judged yet."""
    starts = [len(data)]
    header = rb"""(?i:authorization)[\\"' :=]{1,16}+%s(?P<value>%s)""" % (_SCHEME, _CREDENTIALS)
    for pattern in (_ASSIGNMENT, _OPTION, _URL % b"+)", _URL_TOKEN % 1, _CURL, _BEARER, header):
        at = 0
        while match := regex(pattern).search(data, at):
            named = "name" not in match.re.groupindex or name_kind(_name(data, match))
            if named and match.end() == len(data):
                starts.append(match.start(match.lastgroup or 0))
                break
            at = match.end() if len(match[0]) > _LONG else match.start() + 1
    return min(starts)


def _name(data: bytes, match: Match[bytes]) -> bytes:
    before = data[max(0, match.start() - 48) : match.start()]
    start = len(before.rstrip(_NAME_BYTES))
    if before[:start].endswith(b"\\"):
        start += 1  # the n of \n
    return before[start:] + match["name"]


def _assigned(data: bytes, match: Match[bytes]) -> list[Span]:
    name = _name(data, match)
    kind = name_kind(name)
    if kind is None or (name == b"PASS" and match["sign"] != b"="):  # a test runner's verdict
        return []
    if match["sign"] == b":" and data.endswith((b":secret", b"//" + name), 0, match.end("name")):
        return []  # a field of an ARN, or a URL's user, whose password ends at the @
    start, end = match.span(match.lastgroup or 0)
    if kind == "authorization":
        return _credentials(data, start)
    value = data[start:end]
    shell = match["sign"] == b"=" and (_is_variable(name) or name.startswith(b"--"))
    literal = match.lastgroup != "bare"
    if not literal:
        # Leave the next parameter of a query or connection string, and closing punctuation.
        value = regex(rb"[&;,](?=[\w.-]{1,40}+=)").split(value, 1)[0].rstrip(b",;)}].")
        shell = shell and not data.startswith((b",", b")"), start + len(value))
        # A bracket that is still open at the end of the line belongs to a generated password, not to code.
        ends_line = data[end : end + 1] in (b"", b"\r", b"\n")
        literal = shell and ends_line and bool(regex(rb"[(\[<][^)\]>]{2,256}+\Z").search(data[start:end]))
    elif regex(rb"[ ,;:)\]}]|[+.%] |\.\w++\(|\+\w++\+").match(value):
        return []  # the quote closed a string that ends in the name, as in input("Password: ")
    elif not data.startswith((b'"', b"'", b"\\"), end):
        # Never closed, so it may lie in a JSON string, whose own quote must stay.
        value = regex(rb'["\\]').split(value, 1)[0]
    value = value if len(value) < _LONGEST else value.rstrip(_NOT_ASCII)  # never half a character
    if not is_secret(kind, value, literal=literal, shell=shell):
        return []
    return [Span(start, start + len(value), _label(kind))]


def _credentials(data: bytes, at: int) -> list[Span]:
    match = regex(rb"(%s)?(%s)" % (_SCHEME, _CREDENTIALS)).match(data, at)
    assert match
    value = match[2].rstrip(b".:")
    basic = (match[1] or b"").lower().startswith(b"basic") and regex(rb".[a-z0-9]*+[A-Z]").match(value)
    real = is_secret("token", value, literal=bool(match[1])) or (basic and len(value) >= 8 and b"_" not in value)
    return [Span(match.start(2), match.start(2) + len(value), "authorization")] if real else []


def _password(match: Match[bytes] | None) -> list[Span]:
    if not match or is_stand_in(match["value"]) or regex(rb"[0-9]{1,5}[?#,]").match(match["value"]):
        return []  # the digits are a port, and the @ belongs to what follows
    return [Span(*match.span("value"), "password")]


def _is_variable(name: bytes) -> bool:
    return name.isupper()


def _label(kind: str) -> str:
    return "password" if kind == "password" else "secret"
