"""Secrets that a language or a file format keeps in a fixed place, with no name beside them."""

from collections.abc import Iterator

from ..patterns import regex
from .names import Kind, kind_of
from .rule import Candidate, Rule, after, judged, near_line_start
from .syntax import MARGIN, NEXT_LINE, QUOTE, Value, read_setting, read_value
from .values import Evidence

_NEAR = 2048
_LINE_END = rb"(?:\r|\\+[rn]|(?m:$))"
_ARGUMENT = rb"""\s*+(?:"[^"\r\n]{0,200}+"|'[^'\r\n]{0,200}+'|[\w$.]{1,60}+)\s*+,"""

# Calls that take a password, by the number of arguments before it.
_CALLS = {
    rb"[bB]asic_?[aA]uth(?:entication)?|auth ?= ?|[lL]og[iI]n|Credentials?|simple_bind_s": 1,
    rb"jwt\.(?:sign|verify|encode|decode)": 1,
    rb"getConnection|mysqli?_connect|new (?:PDO|mysqli|Sequelize)": 2,
}
_SQL = (
    rb"""(?i:identified (?:with \w++ )?by (?:password )?|password for \S{1,80} = (?:password\()?)""",
    rb"""(?i:identified (?:with|by) |password for \S+ =)""",
)


def _kubernetes_secret(data: bytes, at: int) -> Iterator[Candidate]:
    """Every value under `data` is a secret, whatever its name."""
    if data[at - 1 : at].isalpha() or not regex(rb"kind: Secret\b").search(data, max(0, at - _NEAR), at + 8 * _NEAR):
        return
    column, at = at - near_line_start(data, at), data.index(b":", at) + 1
    while field := regex(rb"\r?\n(%s)[\w.-]++: ++" % MARGIN).match(data, at):
        if len(field[1]) <= column:
            return
        value = read_setting(data, field.end())
        yield judged(data, value, Kind.SECRET, Evidence.CERTAIN)
        at = value.end + value.quoted


def _json_web_key(data: bytes, at: int) -> Iterator[Candidate]:
    field = regex(rb'"\w++\\*+": ?').match(data, at)
    if field and b"kty" in data[max(0, at - _NEAR) : at + _NEAR]:
        yield judged(data, read_value(data, field.end()), Kind.TOKEN, Evidence.CERTAIN)


def _column(data: bytes, at: int) -> Iterator[Candidate]:
    """The cells below a secret's name in the header of a CSV file or a Markdown table."""
    separator, start = data[at : at + 1], near_line_start(data, at)
    header = regex(MARGIN + rb"([\w |,.()-]++)(?=\r?\n)").match(data, start)
    if not header or header.end() <= at:
        return
    names, index = header[1].split(separator), data.count(separator, start, at) + 1
    kind, at = kind_of(names[index].strip()), header.end()
    while kind and (row := regex(rb"\r?\n([^\r\n]++)").match(data, at)):
        cells = row[1].split(separator)
        if len(cells) != len(names):
            return
        end = row.start(1) + len(separator.join(cells[: index + 1]).rstrip(b' "`'))
        value = Value(end - len(cells[index].strip(b' "`')), end, True)
        yield judged(data, value, kind, Evidence.NEARBY)
        at = row.end()


RULES = [
    *(
        after(
            rb"""(?:%s)\([^()\n]*, ?\\*["']""" % names,
            rb"(?:%s)\((?:%s){%d}\s*+(?=%s)" % (names, _ARGUMENT, skipped, QUOTE),
            evidence=Evidence.ASSIGNED,
        )
        for names, skipped in _CALLS.items()
    ),
    after(rb"""type=\\*["']password""", rb"type=.password[^<>]{1,200}? value="),
    after(_SQL[1], _SQL[0] + rb"(?=[\"'\\]|\S+;|\S*?[0-9])"),
    after(rb"""(?i:(?:with|login|encrypted) password) [\\"']""", rb"\w++ \w++ "),
    # .pgpass, a mail relay's password map, and the hashes in /etc/shadow and .htpasswd
    after(
        rb":(?:[0-9]{4,5}|\*):[\w*.-]+:[\w*.@-]+:[^\s:]",
        rb":(?:[0-9]++|\*):(?:[A-Za-z_*][\w.@-]*+:){2}(?P<value>\S++)(?=[\r\n]|\Z)",
    ),
    after(rb"\]:(?:25|465|587)(?:[ \t]|\\+t)", rb"\]:[0-9]++\s++[\w.@+-]++:(?P<value>\S++)"),
    after(rb":\$(?:[156y]|2[aby]|apr1)\$", rb":(?P<value>[\w$./=,-]{20,}+)"),
    after(
        rb"Private-Lines: [0-9]",
        rb"Private-Lines: [0-9]++%s(?P<value>\S++(?:%s[\w+/=]{4,}+(?![-:]))*+)" % (NEXT_LINE, NEXT_LINE),
        Kind.TOKEN,
    ),
    # The secret that follows the id of an AWS key, as in a CSV file
    after(rb"AKIA|ASIA", rb"\w{20}[^\w+/]{1,8}+(?P<value>[\w+/]{40})(?![\w+/])", Kind.HINT),
    Rule(rb"(?:stringD|d)ata:" + _LINE_END, _kubernetes_secret),
    Rule(rb'"(?:[dkpq]|d[pq]|qi)\\*": ?\\*"[\w-]{22}', _json_web_key),
    Rule(
        rb"(?:,|\| ?)(?i:password|(?:client[ _])?secret|token|(?:api|(?:secret )?access)[ _]?key)(?:,\w| ?\||%s)"
        % _LINE_END,
        _column,
    ),
]
