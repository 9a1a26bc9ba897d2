"""The value that a sign gives to a secret's name: in code, a shell, a configuration file or a connection string."""

from collections.abc import Iterator

from ..patterns import regex
from ..spans import Span
from .names import Kind, Name
from .randomness import looks_random
from .rule import Candidate, judged
from .syntax import NEXT_LINE, QUOTE, Value, read_setting, read_value
from .values import Evidence, is_stand_in

_AFTER_THE_NAME = QUOTE + rb"?\]?(?:\[[0-9]*+\]|\*\*| [0-9](?=:)| \[[\w*]{1,24}\](?=:))?"  # an index, bold, a prompt
_TYPE = rb"(?:(?:: ?&?(?:'static )?(?:\w{1,12}\[)?(?i:str|string)\]?\??| string| As String)(?= ?=))?"
_SIGN = rb"[ \t]*+(?:[:?]=|=>|<-(?= )|===? (?=[\"'])|=(?!=)|(?<=[A-Z])=(?==[^ =])|::(?= )|:(?!:))"
_BEFORE_THE_VALUE = rb"(?:\*\*(?= ))?[ \t]*+(?:(?:&[a-z_]{1,20}|!!str|!unsafe) )?"  # bold, or a YAML anchor or tag
_ASSIGNS = _AFTER_THE_NAME + _TYPE + _SIGN + _BEFORE_THE_VALUE
_CONTINUED = rb"(?:[|>][+-]?|[(\[])?" + NEXT_LINE
_ENDS_LINE = rb"(?<!:)[\"']?[,;)]?[ \t]*+(?:[\r\n]|\Z)"
_SHELL_DEFAULT = rb"-?([^}\s]*+)"
_IN_A_CONNECTION_STRING = rb"""\{([^}\r\n]++)|([^;\s"'\\]++)"""
_ESCAPED_FOR_THE_WEB = rb"%3D((?:[^\s%&\"'\\]|%(?!26)\w\w)++)|&quot;: ?&quot;([^\s&]++)"

_WORDS = rb"[^\s,;(){}\[\]=]++(?: [^\s,;(){}\[\]=#/|&-][^\s,;(){}\[\]=/]*+){0,23}(?=[ \t]*+(?:[\r\n]|\Z)|  ?#)"
_PLAIN_WORDS = rb"[A-Za-z][a-z0-9]*+(?:[ -][A-Za-z]?[a-z0-9]*+)*+!?"
_PROSE_OR_COMMANDS = frozenset(
    b"the a an to for of is are if or and in on with not must be as from that this no yes new await str string optional"
    b" psql pg_dump mysql npm npx node yarn make docker python python3 go cargo bash sh files compat".split()
)


def assigned(data: bytes, name: Name) -> Iterator[Candidate]:
    if escaped := regex(_ESCAPED_FOR_THE_WEB).match(data, name.end):
        yield judged(data, Value.last_group(escaped), name.kind, Evidence.ASSIGNED)
    sign = regex(_ASSIGNS).match(data, name.end)
    if not sign or (sign[0] == b":" and name.lead.endswith((b":", b"//"))):
        return  # a field of an ARN, or a URL's user, whose password ends at the @
    at = sign.end()
    if name.lead.endswith(b"${") and (default := regex(_SHELL_DEFAULT).match(data, at)):
        yield judged(data, Value.last_group(default), name.kind, Evidence.CERTAIN)
    elif continued := regex(_CONTINUED).match(data, at):
        value = read_setting(data, continued.end())
        if regex(_ENDS_LINE).match(data, value.end):
            yield judged(data, value, name.kind, Evidence.ASSIGNED if value.quoted else Evidence.NEARBY)
    elif name.lead.endswith(b";") and (field := regex(_IN_A_CONNECTION_STRING).match(data, at)):
        kind = Kind.PASSWORD if name.text.lower() == b"pwd" else name.kind
        yield judged(data, Value.last_group(field, quoted=False), kind, Evidence.CERTAIN)
    else:
        yield from _on_the_line(data, name, at, as_in_a_shell=sign[0] == b"=" and (name.text.isupper() or name.is_flag))


def _on_the_line(data: bytes, name: Name, at: int, as_in_a_shell: bool) -> Iterator[Candidate]:
    is_setting = name.starts_line
    value = read_setting(data, at) if is_setting else read_value(data, at)
    is_argument = not value.quoted and data.startswith((b",", b")"), value.end)
    if is_setting and not value.quoted and name.kind is Kind.PASSWORD:
        yield from _passphrase(data, at, as_in_a_shell)
    yield judged(data, value, name.kind, Evidence.CERTAIN if as_in_a_shell and not is_argument else Evidence.ASSIGNED)


def _passphrase(data: bytes, at: int, as_in_a_shell: bool) -> Iterator[Candidate]:
    """Plain words that end a line of a configuration file are a password, unless they read as prose or code."""
    if match := regex(_WORDS).match(data, at):
        text, words = match[0], match[0].lower().split()
        is_plain = len(text) >= 6 and bool(regex(_PLAIN_WORDS).fullmatch(text))
        is_prose = b"pass" in text.lower() or any(word in _PROSE_OR_COMMANDS or is_stand_in(word) for word in words)
        precedes_a_command = as_in_a_shell and looks_random(text.split()[0])
        yield Candidate(Span(*match.span(), "password"), is_plain and not (is_prose or precedes_a_command))
