"""Judges whether a name is one for a secret, and whether the value given to it is real."""

from functools import lru_cache

from .patterns import regex
from .spans import OPENING

_PASSWORDS = (b"password", b"passwd", b"passphrase", b"pwd", b"pass", b"_pw")
_OTHERS = tuple(b"secret token key credentials credential authorization auth _pat _salt".split())
_SUFFIXES = (b"base", b"prod", b"dev", b"test", b"old", b"new", b"value")
ENDINGS = _PASSWORDS + _OTHERS
# A variable that says what it is first and whose it is last, such as API_KEY_MAPS, or holds several.
_LEADING = rb"(?:PASSWORD|SECRET|TOKEN|API_KEY)(?:S|_[A-Z0-9_]{1,20})"
_ABOUT_A_SECRET = tuple(b"_ID _IDS _NAME _ARN _HASH _SHA _SHA256 _ADDRESS _FILE _PATH _VERSION _AT".split())
NAME_END = rb"(?:(?i:(?:%s)(?:_(?:%s)|_?[0-9]{1,2})?)|%s)" % (b"|".join(ENDINGS), b"|".join(_SUFFIXES), _LEADING)

_SECRET_KEYS = (
    *b"access private auth signing encryption master account".split(),
    *b"license subscription app client service preshared".split(),
)
_PUBLIC = (
    *b"public pub publishable cache sort primary foreign partition".split(),
    *b"page next continuation sync idempotency storage gpg max".split(),
)
_COMMON = b"allow deny true false none null undefined string required optional password passwd pass secret token hidden"
_EXAMPLE = (
    rb"(?i:(?<![a-z])(?:your|example|placeholder|redacted|dummy|fake|here|todo)(?![a-z]))"
    rb"|\.\.\.|\xe2\x80\xa6|\*\*\*|xxxx|XXXX"
)
_REFERENCE = rb"\$[A-Za-z_]\w*+\Z|\$\(|\$env:|%\w++%|%\(|%s|[<{\[(](?:.*[>}\])]|[\W_A-Za-z]*+)\Z|!!?[A-Za-z]++\Z"
_PLACE = rb"(?:~|\.\.?)/|/[a-z._][a-z0-9._-]++(?:/|\Z)|/[A-Z][a-z]{3,}+/|[A-Za-z]:\\|\w++://"
# A call, an index, a generic type or an attribute.
_CODE = (
    rb"[&*!@:-]?[A-Za-z_$][\w$]*+(?:[\w.]*+\(|\[|<[A-Za-z]"
    rb"|(?:\??\.|::|->)[A-Za-z_]++[0-9]{0,2}(?![A-Za-z0-9]))"
)


@lru_cache(maxsize=4096)
def name_kind(name: bytes) -> str | None:
    """`password`, `secret`, `token` (which also has innocent meanings), `authorization`, `hint`, or None."""
    folded = name.lower().rstrip(b"0123456789").rstrip(b"_")
    stem, _, last = folded.rpartition(b"_")
    folded = stem if last in _SUFFIXES else folded
    ending = next((ending for ending in ENDINGS if folded.endswith(ending)), None)
    if ending is None:
        return "hint" if regex(_LEADING + rb"\Z").search(name) and not name.endswith(_ABOUT_A_SECRET) else None
    before = folded[: -len(ending)]
    qualifier = before.rstrip(b"_-. ")
    if ending in (b"pass", b"pwd", b"auth"):
        glued = before[-1:].isalpha() and not name[len(before) : len(before) + 2].istitle()
        if glued:
            return None  # bypass, OLDPWD
        return "password" if ending != b"auth" and before and name.isupper() else "token"
    if ending in _PASSWORDS:
        return "password"
    if ending == b"authorization":
        return "authorization"
    if ending == b"secret" or (ending == b"key" and qualifier.endswith((b"api", b"secret"))):
        return "secret"
    if qualifier.endswith(_PUBLIC):
        return None
    if ending == b"key" and not (qualifier.endswith(_SECRET_KEYS) or (before[-1:] == b"_" and name.isupper())):
        return None
    return "token"


def is_setting(value: bytes) -> bool:
    """A path, an address or a plain switch, which may sit under a secret's name without being one."""
    return value.lower() in _COMMON.split() or len(set(value)) < 3 or bool(regex(_PLACE).match(value))


def is_stand_in(value: bytes) -> bool:
    """A setting, variable, template, elision or example where a secret would go."""
    return bool(
        is_setting(value)
        or any(mark in value for mark in (OPENING, b"${", b"{{"))
        or regex(_REFERENCE).match(value)
        or (len(value) <= 64 and regex(_EXAMPLE).search(value))  # a long token spells words by chance
    )


def looks_random(value: bytes) -> bool:
    """Not made of words: letters and digits are interleaved, or the case keeps changing."""
    if len(value) < 8 or b" " in value or not value.isascii():
        return False
    if regex(rb"[0-9][A-Za-z]|[A-Za-z][0-9]{3}|[0-9]{6}").search(value):
        return len(value) >= 12 or not value.isdigit()
    return len(value) >= 16 and len(regex(rb"[a-z][A-Z]").findall(value)) * 6 > len(value)


def is_secret(kind: str, value: bytes, *, literal: bool, shell: bool = False) -> bool:
    """`literal` says that the value cannot be code; `shell`, that it was set as in `NAME=value`."""
    if len(value) < (4 if kind == "password" else 8) or is_stand_in(value):
        return False
    if not literal and regex(_CODE).match(value):
        return False
    if kind == "hint":
        return len(value) >= 16 and looks_random(value) and not regex(rb"[a-z]{4}[-_./][a-z]{4}").search(value)
    if looks_random(value):
        return True
    if regex(rb"[A-Z]++(?:_[A-Z0-9]++)++").fullmatch(value):
        return False  # the name of a variable
    if shell:
        return kind != "token" or not (b" " in value or value.isdigit())
    if kind not in ("password", "secret"):
        return False
    if not literal:
        return bool(regex(rb"[A-Za-z].*[0-9]|\w[!@#$%^]\w|\A[0-9]{6}").search(value[:64]))
    # Not a label, a message or a field's own name, as forms and translations have.
    wording = rb"(?i:pass_?word|api[_-]?key)\Z|\A[A-Z][a-z]++ |(?i:password) |\A[^ -~]|\A[\W_]++\Z|\A | \Z"
    return not regex(wording).search(value) and (kind == "password" or b" " not in value)
