"""Secrets that a file format keeps in a fixed place, with no name beside them."""

from collections.abc import Iterator

from ..patterns import regex
from ..spans import ALNUM
from .names import Kind, kind_of
from .rule import CUE_LINE_END, CUE_QUOTE, Candidate, Rule, after, before, judged
from .syntax import MARGIN, NEXT_LINE, Value, near_line_start, read_setting, read_value
from .values import Evidence

_NEAR = 2048
_FIELD = rb"\r?\n(%s)[\w.-]++: ++" % MARGIN
_HEADER = MARGIN + rb"([\w |,.()-]{1,600}+)(?=\r?\n)"
_COLUMN = rb"(?i:password|(?:client[ _])?secret|token|(?:api|(?:secret )?access)[ _]?key)"
_PGPASS_FIELDS = rb"""[\w.*/-]++:(?:[0-9]++|\*):(?:[A-Za-z_*][\w.@-]*+:){2}([^\s"']{1,256}+)"""
_PGPASS = rb"""(?:%s|.{0,300}?echo ["']?)%s""" % (MARGIN, _PGPASS_FIELDS)
_PUTTY = rb"Private-Lines: [0-9]++%s(?P<value>[\w+/=]++(?:%s[\w+/=]{4,}+(?![-:]))*+)" % (NEXT_LINE, NEXT_LINE)
_SECRET_ATTRIBUTE = rb'" (?:key|name)=%s[\w.]*(?i:password|secret|token|apikey)[\\"]' % CUE_QUOTE


def _kubernetes_secret(data: bytes, at: int) -> Iterator[Candidate]:
    """Every value under `data` is a secret, whatever its name."""
    if not data[at - 1 : at].isalpha() and data.find(b"kind: Secret", max(0, at - _NEAR), at + 8 * _NEAR) >= 0:
        yield from _mapping(data, at, Kind.SECRET, Evidence.CERTAIN)


def _mapping(
    data: bytes, at: int, kind: Kind = Kind.SECRET, evidence: Evidence = Evidence.NEARBY
) -> Iterator[Candidate]:
    """The values of the YAML mapping whose key is at `at`."""
    column, at = len(data[near_line_start(data, at) : at].rstrip(ALNUM + b"_")), data.index(b":", at) + 1
    while (field := regex(_FIELD).match(data, at)) and len(field[1]) > column:
        value = read_setting(data, field.end())
        yield judged(data, value, kind, evidence)
        at = value.end + value.quoted


def _pgpass(data: bytes, at: int) -> Iterator[Candidate]:
    if line := regex(_PGPASS).match(data, near_line_start(data, at)):
        yield judged(data, Value.last_group(line), Kind.PASSWORD, Evidence.CERTAIN)


def _json_web_key(data: bytes, at: int) -> Iterator[Candidate]:
    field = regex(rb'"\w++\\*+": ?').match(data, at)
    if field and data.find(b"kty", max(0, at - _NEAR), at + _NEAR) >= 0:
        yield judged(data, read_value(data, field.end()), Kind.TOKEN, Evidence.CERTAIN)


def _column(data: bytes, at: int) -> Iterator[Candidate]:
    """The cells below a secret's name in the header of a CSV file or a Markdown table."""
    header = regex(_HEADER).match(data, near_line_start(data, at))
    if not header or not header.start(1) <= at < header.end():
        return
    separator = data[at : at + 1]
    names, index = header[1].split(separator), data.count(separator, header.start(1), at) + 1
    kind, at = kind_of(names[index].strip()), header.end()
    while kind and (row := regex(rb"\r?\n([^\r\n]++)").match(data, at)):
        cells = row[1].split(separator)
        if len(cells) != len(names) or cells[index] == names[index]:
            return
        end = row.start(1) + len(separator.join(cells[: index + 1]).rstrip(b' "`'))
        yield judged(data, Value(end - len(cells[index].strip(b' "`')), end, True), kind, Evidence.NEARBY)
        at = row.end()


RULES = [
    Rule(rb"(?:stringD|d)ata:" + CUE_LINE_END, _kubernetes_secret),
    Rule(rb"(?:secrets|tokens|passwords|credentials|_keys):" + CUE_LINE_END, _mapping),
    after(rb"(?i:cred(?:ential)?s|log ?in(?: with)?):? [\w.@-]+ / ", rb"[^/]++/ ", evidence=Evidence.NEARBY),
    Rule(rb'"(?:[dkpq]|d[pq]|qi)\\*": ?\\*"[\w-]{22}', _json_web_key),
    Rule(rb"(?:,|\| ?)%s(?:,\w| ?\||%s)" % (_COLUMN, CUE_LINE_END), _column),
    Rule(rb":(?:[0-9]{4,5}|\*):[\w*.-]+:[\w*.@-]+:[^\s:]", _pgpass),
    after(rb"Private-Lines: [0-9]", _PUTTY, Kind.TOKEN),
    # A mail relay's password map
    after(rb"\]:(?:25|465|587)(?:[ \t]|\\+t)", rb'\]:[0-9]++\s++[\w.@+-]++:(?P<value>[^\s"\\]++)'),
    after(rb"password_maps ?= ?static:", rb"[^:]++:[\w.@+-]++:"),
    # OpenVPN's inline login
    after(rb"<auth-user-pass>", rb"<[\w-]++>%s[^\s<]++%s(?P<value>[^\s<]\S*+)" % (NEXT_LINE, NEXT_LINE)),
    # The hashes in PgBouncer's list of users, /etc/shadow and .htpasswd
    after(rb'" \\*"md5[0-9a-f]{32}', rb'" "(?P<value>\w++)'),
    after(rb":\$(?:[156y]|2[aby]|apr1)\$", rb":(?P<value>[\w$./=,-]{20,}+)"),
    # The secret that follows the id of an AWS key
    after(rb"AKIA|ASIA", rb"\w{20}[^\w+/]{1,8}+(?P<value>[\w+/]{40})(?![\w+/])", Kind.HINT),
    # Redis's access lists, Consul's gossip key and a Windows wireless profile
    after(rb" on >\w", rb" on >", evidence=Evidence.NEARBY),
    after(rb'encrypt[\\"]*(?::| =) \\*"', rb'encrypt"?(?::| =) ', Kind.HINT),
    after(rb"<keyMaterial>", rb"<keyMaterial>"),
    # Composer's token for a host
    after(rb'-(?:oauth|token)\\*": ?\{', rb'[^{]++\{\s*+"[\w.-]++": ?', Kind.HINT),
    # The seed of one-time passwords or of a wallet
    after(rb"(?:OTP|MFA|2FA|WALLET)_SEED", rb'\w++"? ?[:=] ?', Kind.SECRET),
    # A registry's login in Kubernetes and in Bundler, and Azure's keys, whose name also has an innocent meaning
    after(rb"\.dockerc(?:onfigjson|fg)", rb'\.\w++"?: ?', Kind.HINT),
    after(rb"BUNDLE_\w+__", rb"""\w++(?:: |=)["']?(?:[\w.@-]++:(?!//))?(?P<value>[^\s"']++)""", Kind.HINT),
    after(rb"[pP]rimary\w*Key", rb'\w++"?(?:: ?| ?= ?)"?(?P<value>[\w+/]++=++)', Kind.HINT),
    # Attributes that give the value before its name, or only a type
    before(_SECRET_ATTRIBUTE, rb'value="(?P<value>[^"]++)', Evidence.NEARBY),
    after(rb"type=%spassword" % CUE_QUOTE, rb"type=.password[^<>]{1,200}? value="),
]
