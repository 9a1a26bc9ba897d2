"""Whether a value is a real secret, or code, prose or a stand-in for one."""

from enum import Enum, auto

from ..patterns import regex
from ..spans import OPENING
from .names import Kind
from .randomness import SAMPLE, is_noise, looks_random, oddness


class Evidence(Enum):
    """How surely the text around a value says that it is a secret."""

    CERTAIN = auto()  # a shell variable, a flag, a URL's password: nothing else can stand there
    ASSIGNED = auto()  # given to a secret's name, as code also is
    NEARBY = auto()  # merely follows such a name


_SETTINGS = frozenset(
    b"allow deny true false none null nil undefined string required optional password passwd pass secret token hidden"
    b" unknown missing default empty invalid unset auto text bytes boolean number integer object inherit anonymous"
    b" public private prompt value input args self this data option varchar char hash wrong incorrect".split()
)
_SETTING = rb"(?i:[a-z]{4,10}ed|(?:u?int|bytes|sha|md|argon|base|utf|float|oauth|pbkdf|v)-?[0-9][\w.]{0,8})\Z"
_USUAL_ROOTS = tuple(
    b"/%b/" % name for name in b"tmp var private home Users root etc usr opt srv mnt run Volumes".split()
)
_PLACE = rb"(?:~|\.\.?)/|/[a-z._][a-z0-9._-]++(?:/|\Z)|/[A-Z][a-z]{3,}+/|[A-Za-z]:\\"
_ADDRESS = rb"\w++://|[0-9]{4}-[0-9]{2}-[0-9]{2}|(?:sha[0-9]++|md5)[:-]|SHA256:|ssh-(?:rsa|ed25519)|arn:"
_EXAMPLE = (
    rb"(?i:(?<![a-z0-9])(?:your|example|placeholder|redacted|dummy|fake|here|todo|(?:dev|test)[-_]only)(?![a-z0-9]))"
    rb"|\.\.\.|\xe2\x80\xa6|\*\*\*|xxxx|XXXX"
)
# These are references whatever they hold. The looser ones also start random passwords.
_REFERENCE = rb"\$[A-Z_][A-Z0-9_]*+\Z|\$env:|%[A-Z_]++%\Z|.{0,64}?(?:\$\{[\w.]++(?:\}|:[-=?]?\w*+\}|\Z)|\{\{[ .])"
_LOOSE_REFERENCE = (
    rb"\$[A-Za-z_]\w*+\Z|\$[({]|%\w++%|%\(|%[sv](?![A-Za-z])|.{0,64}?(?:[$#{]\{|\{\w++\})|!!?[A-Za-z]++\Z"
)
_PATTERN = rb"\(\?[:!]|\[\^?(?:a-z|A-Z|0-9)|\\[dsw][+*]|\A``"  # a regular expression, or a Markdown fence
_BRACKETED = rb"[<{\[(](?:.*[>}\])]|[\W_A-Za-z]*+)\Z"
# A call, an index, a generic type or an attribute.
_CODE = (
    rb"[&*!@:+-]?[A-Za-z_$][\w$]*+(?:[\w.]*+\(|\[|<[A-Za-z]|\}"
    rb"|(?:\??\.|::|->)[A-Za-z_]++[0-9]{0,2}(?![A-Za-z0-9]))"
)
_HASH_OR_FILE = rb"\w{1,5}:[0-9a-f]++|[0-9a-f]{16}|[^/]*+/.*\.[a-z]{2,4}"
_VARIABLE = rb"[A-Z]++(?:_[A-Z0-9]++)++\Z"
_NUMBERED_NAME = rb"(?:[A-Z]++|(?:[a-z]++[-_])++[a-z]{1,2}|password)[0-9]?\Z"  # such as shop-db2
# A label, a message or a field's own name, as forms and translations have.
_WORDING = rb"(?i:pass_?word|api[_-]?key)\Z|\A[A-Z][a-z]++ |(?i:password) |\A[^ -~]|\A[\W_]++\Z|\A | \Z"


def _is_a_label(value: bytes) -> bool:
    """Whether it is words, a short or versioned hash or a file's name, as the keys of caches and buckets are."""
    words = regex(rb"[a-z]{4,}+[-_./:][a-z]{4,}+").search(value[:SAMPLE])
    return bool(words and oddness(words[0]) < 0.3) or bool(regex(_HASH_OR_FILE).fullmatch(value))


def _looks_chosen(value: bytes, digits: int) -> bool:
    """Whether it is what people make passwords of: words with digits or symbols."""
    pattern = rb"[A-Za-z].*[0-9]{%d}|[0-9][A-Za-z]{3}|\w[!@#$%%^]\w|\A[0-9]{6}" % digits
    return b" " not in value and bool(regex(pattern).search(value[:SAMPLE]))


def is_setting(value: bytes) -> bool:
    """Whether it is a path, an address or a switch, which may sit under a secret's name without being one."""
    if value.lower() in _SETTINGS or len(set(value[:SAMPLE])) < 3 or regex(_SETTING + b"|" + _ADDRESS).match(value):
        return True
    if value.startswith(_USUAL_ROOTS):  # however random the rest is, as a temporary folder's name is
        return True
    # Base64 may start with a slash too, but has more capitals than a path.
    return bool(regex(_PLACE).match(value)) and not (is_noise(value) and regex(rb"(?:[^A-Z]*+[A-Z]){4}").match(value))


def is_stand_in(value: bytes) -> bool:
    """Whether it is a setting, variable, template, elision or example where a secret would go."""
    if is_setting(value) or OPENING in value or regex(_REFERENCE).match(value) or regex(_PATTERN).search(value):
        return True
    if regex(_EXAMPLE).search(value) and (len(value) <= SAMPLE or not is_noise(value)):  # noise has words by chance
        return True
    return bool(regex(_LOOSE_REFERENCE + b"|" + _BRACKETED).match(value)) and not is_noise(value)


def _is_part_of_something_else(value: bytes, kind: Kind, evidence: Evidence) -> bool:
    """Whether it is a call on a string, the name of a type, or the next assignment, however odd it looks."""
    return bool(
        regex(rb"""[\w.]*+\([br]?["']""").match(value)
        or (kind in (Kind.TOKEN, Kind.HINT) and regex(rb"[\w.]+(?:Key|Token)\Z").match(value))
        or (evidence is Evidence.NEARBY and regex(rb"(?:[a-z_]++|[A-Z_]++)=\w").match(value))
    )


def is_secret(value: bytes, kind: Kind, evidence: Evidence, quoted: bool) -> bool:
    """The less the place says, the more the value itself must look like a secret."""
    if len(value) < (4 if kind is Kind.PASSWORD else 8) or is_stand_in(value):
        return False
    is_name = regex(_VARIABLE).match(value) or (evidence is Evidence.NEARBY and regex(_NUMBERED_NAME).match(value))
    if is_name or (not quoted and regex(_CODE).match(value)):
        return is_noise(value)
    if _is_part_of_something_else(value, kind, evidence):
        return False
    if kind is Kind.HINT or (evidence is Evidence.NEARBY and kind is Kind.TOKEN):
        return len(value) >= (16 if kind is Kind.HINT else 12) and is_noise(value) and not _is_a_label(value)
    if looks_random(value):
        return True
    if kind is Kind.TOKEN:
        is_word = value.isalpha() and len(value) < 16
        is_set = evidence is Evidence.CERTAIN and not (is_word or value.isdigit() or b" " in value)
        return is_set or (_looks_chosen(value, 2) and not value.isdigit())
    if evidence is Evidence.CERTAIN:
        return True
    if evidence is Evidence.NEARBY or not quoted:
        return len(value) >= 6 and _looks_chosen(value, 1)
    return not regex(_WORDING).search(value) and (kind is Kind.PASSWORD or value.count(b" ") not in range(1, 11))


def is_distinctive(value: bytes) -> bool:
    """Whether a secret is unlikely to stand for anything else, and so may be masked wherever it appears."""
    return len(value) >= (12 if value.isalpha() else 8) and not is_setting(value)
