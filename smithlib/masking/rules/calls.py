"""Secrets that code and SQL pass by position."""

from collections.abc import Iterator

from ..patterns import regex
from .names import Kind, kind_of
from .rule import CUE_QUOTE, Candidate, Rule, after, judged
from .syntax import QUOTE, near_line_start, read_value
from .values import Evidence

_MOST_ARGUMENTS = 6
_ARGUMENT = rb"""\s*+(?:"[^"\r\n]{0,200}+"|'[^'\r\n]{0,200}+'|[\w$.()]{1,60}+)\s*+,"""
_USER_AND_PASSWORD = (
    rb"[bB]asic_?[aA]uth(?:entication)?|(?:auth|creds|credentials) ?= ?"
    rb"|[lL]og[iI]n|Credentials?|\.auth|simple_bind(?:_s)?"
)
_JOINS_A_NETWORK = rb"WiFi\.(?:begin|softAP)|wlan\.connect"
_CONNECTS = rb"getConnection|mysqli?_connect|new (?:PDO|mysqli|Sequelize)|create_(?:super)?user"
_HASHES_A_PASSWORD = rb"bcrypt\.(?:hash|hashSync|hashpw)|password_hash|make_password"
_TAKES_A_KEY = rb"Fernet|(?:hmac|AES)\.[nN]ew|create(?:Hmac|Cipheriv)|cookieParser|SecretKeySpec|hmacShaKeyFor"
_TYPES = rb"\.(?:fill|type|send_keys|sendKeys)\("
_CLIENTS = rb"Client|Api|API|Bot|Github|OpenAI|Stripe|Twilio\.init|Auth|[cC]onnect"
_IDENTIFIED = rb"(?i:identified (?:with \w++ )?by (?:password )?|password for \S{1,80} = (?:password\()?)"


def _argument(functions: bytes, index: int) -> Rule:
    cue = rb"(?:%s)\([^()\n]*?, ?%s" % (functions, CUE_QUOTE)
    lead = rb"(?:%s)\((?:%s){%d}\s*+(?=%s)" % (functions, _ARGUMENT, index, QUOTE)
    return after(cue, lead, Kind.PASSWORD, Evidence.ASSIGNED)


def _first_argument(functions: bytes, kind: Kind) -> Rule:
    """Make a rule for a call whose first string is a secret, unless that only names an algorithm."""
    cue = rb"(?:%s)\(b?%s" % (functions, CUE_QUOTE)
    return after(cue, rb"""[\w.]++\((?:["'](?i:sha|md5|aes)[\w-]{0,12}["'], ?)?""", kind, Evidence.ASSIGNED)


def _any_argument(data: bytes, at: int) -> Iterator[Candidate]:
    """A random string that a client is given at any position, or a likely password after a host and a user."""
    at = data.index(b"(", at) + 1
    for index in range(_MOST_ARGUMENTS):
        if literal := regex(rb"\s*+(?=%s)" % QUOTE).match(data, at):
            yield judged(
                data, read_value(data, literal.end()), Kind.PASSWORD if index >= 2 else Kind.TOKEN, Evidence.NEARBY
            )
        if not (argument := regex(_ARGUMENT).match(data, at)):
            return
        at = argument.end()


def _fallback(data: bytes, at: int) -> Iterator[Candidate]:
    """The string after `||` or `or` in an expression that is assigned to a secret's name."""
    target = regex(rb"""(?<![\w.])([\w.]++)["']? ?[:=] [^=;,]*+\Z""").search(data, near_line_start(data, at), at)
    if target and (kind := kind_of(target[1])):
        yield judged(data, read_value(data, at + len(b" || ")), kind, Evidence.NEARBY)


def _inserted(data: bytes, at: int) -> Iterator[Candidate]:
    """The first row of an INSERT, under the columns that have a secret's name."""
    values = regex(rb"\) ?(?i:values) ?\(").match(data, at)
    columns = data[near_line_start(data, at) : at].rpartition(b"(")[2].split(b",")
    for index, column in enumerate(columns):
        kind = kind_of(column.strip(b' "`'))
        if values and kind and (skipped := regex(rb"(?:%s){%d}\s*+" % (_ARGUMENT, index)).match(data, values.end())):
            yield judged(data, read_value(data, skipped.end()), kind, Evidence.ASSIGNED)


RULES = [
    _argument(_USER_AND_PASSWORD + rb"|jwt\.(?:sign|verify|encode|decode)", 1),
    _argument(_JOINS_A_NETWORK, 1),
    _argument(_CONNECTS, 2),
    _first_argument(_HASHES_A_PASSWORD, Kind.PASSWORD),
    _first_argument(_TAKES_A_KEY, Kind.HINT),
    # What a browser test types into a password field
    after(rb"assword%s\]?\)%s" % (CUE_QUOTE, _TYPES), rb"[^(]++\((?=%s)" % QUOTE, evidence=Evidence.ASSIGNED),
    # A login that is encoded for a header
    after(rb"(?:btoa|b64encode)\(b?%s\w+:" % CUE_QUOTE, rb"""[^:]++:(?P<value>[^\s"']++)""", evidence=Evidence.NEARBY),
    Rule(rb"""(?:%s)\([^()\n]*?%s[^\s"'\\./]{10}""" % (_CLIENTS, CUE_QUOTE), _any_argument),
    after(rb"(?i:identified (?:with|by) |password for \S+ =)", _IDENTIFIED + rb"""(?=["'\\]|\S+;|\S*?[0-9])"""),
    after(rb"(?i:(?:with|login|encrypted) password) " + CUE_QUOTE, rb"\w++ \w++ "),
    Rule(rb""" (?:\|\||\?[?:]|or) %s[^\s"'\\]{12}""" % CUE_QUOTE, _fallback),
    Rule(rb"\) ?(?:VALUES|values) ?\(", _inserted),
]
