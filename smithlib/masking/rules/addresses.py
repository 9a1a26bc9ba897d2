"""Secrets in what is sent to a server: URLs, data source names and cookies."""

from collections.abc import Iterator

from ..patterns import regex
from ..spans import Span
from .names import Kind
from .randomness import looks_random
from .rule import Candidate, Rule, after, before, credentials, judged
from .syntax import QUOTE, Value
from .values import Evidence, is_stand_in

_USER = rb""":\\?/\\?/[^\s/:"'\\]{0,256}+:"""
_BARE_USER = rb"""(?<![^\s"'`=(\x92])[\w.-]++:"""  # \x92 ends the arrow after a line's number
_HOST = rb"@(?:[\w-]++(?:\.[\w-]++)++|localhost|[\w-]++(?=:[0-9]))(?![\w@!$%^*+=~])"
_PARAMETERS = rb"(?i:(?:x-(?:amz|goog)-)?signature|sig|code|appid|hmac|jwt|ticket|sid)"
_SESSIONS = rb"(?:sessionid|SESSIONID|SESSID|\.sid|session|SessionId)"
_COOKIE_HEADER = rb"""(?:[cC]ookies?[\\"']*(?: ?[:=]|, ?[\\"']) ?|--cookie |-b )"""
_COOKIE = rb""" ?[\w.%%!$-]++=%s?(?P<value>[^\s;"'\\]*+)(?:%s?;)?""" % (QUOTE, QUOTE)


def url_password(data: bytes, at: int) -> Iterator[Candidate]:
    """The password ends at the first @ that a host's name follows, or else at the last. It may hold a raw / or @."""
    user = regex(_USER + rb'(?=((?:[^\s"\\]|\\/){1,1024}))').match(data, at)
    if not user or b"@" not in (rest := user[1]):
        return
    host = regex(_HOST).search(rest)
    value = rest[: host.start() if host else rest.rindex(b"@")]
    is_port = regex(rb"(?:[0-9]{1,5}|\$?\{\w++\}|\$\w++|%[sd])[/?#,]").match(value)
    is_real = not is_stand_in(value) and (
        not is_port or (len(value) >= 24 and looks_random(value) and b"." not in value)
    )
    yield Candidate(Span(user.end(), user.end() + len(value), "password"), is_real)


def _cookies(data: bytes, at: int) -> Iterator[Candidate]:
    header = regex(_COOKIE_HEADER + QUOTE + b"?").match(data, at)
    at = header.end() if header else len(data)
    while cookie := regex(_COOKIE).match(data, at):
        yield judged(data, Value(*cookie.span("value"), True), Kind.HINT, Evidence.ASSIGNED)
        at = cookie.end()


def _random(cue: bytes, lead: bytes) -> Rule:
    return after(cue, lead, Kind.HINT, Evidence.ASSIGNED)


RULES = [
    Rule(rb':\\*/\\*/[^\s/:"]*:(?:[^\s/"]*/){0,4}[^\s/"]*@', url_password),
    _random(rb":\\*/\\*/[\w-]{20,}(?:@|:x-oauth-basic@|:@)", rb":\\?/\\?/(?P<value>[\w-]++)"),
    before(rb"@(?:tcp|unix)\(", _BARE_USER + rb"""(?P<value>[^\s"'`]+)"""),
    before(rb"@[\w.-]+:[0-9]{2,5}/", _BARE_USER + rb"""(?!//)(?P<value>[^\s"'`]+)""", Evidence.NEARBY),
    after(rb"oracle:thin:\w", rb"oracle:thin:\w++/(?P<value>[^\s@]++)"),
    _random(rb"[?&;]%s=" % _PARAMETERS, rb"[?&;][\w-]++=(?P<value>[\w%+/=~.-]*+)"),
    _random(rb"/(?:web)?hooks?\\*/[\w-]{16}", rb"/\w++\\?/(?P<value>[\w/-]++)"),
    _random(rb"[0-9]:AA[\w-]{30}", rb"[0-9]:(?P<value>[\w-]++)"),  # a Telegram bot's token
    Rule(rb'Bearer [^\s"]{16}', lambda data, at: [credentials(data, at)]),
    _random(
        rb"(?:, ?Signature|_SIGNATURE|(?i:cookie))(?:=|: )\w{8}",
        rb"[\w, ]++(?:=|: )(?P<value>[\w+/-]{20,}+)(?!=\w)",
    ),
    Rule(_COOKIE_HEADER + rb"""[\\"']*[\w.%!$-]+=""", _cookies),
    _random(rb"""%s=|sessionid[\\"']+:""" % _SESSIONS, rb"[\w.]++%s?[=:] ?" % QUOTE),
    _random(
        rb"(?:TRUE|FALSE)(?:\t|\\+t)[0-9]+(?:\t|\\+t)", rb'\w++\t[0-9]++\t\S++\t(?P<value>[^\s"\\]++)'
    ),  # a cookie jar
]
