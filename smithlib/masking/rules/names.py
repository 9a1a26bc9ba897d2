"""Which names are names of secrets."""

from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from ..patterns import regex
from ..spans import ALNUM
from .syntax import MARGIN, near_line_start


class Kind(Enum):
    """What a name, or a place, says of the value that it is given."""

    PASSWORD = auto()  # chosen by a person, so it may be short or a word
    SECRET = auto()
    TOKEN = auto()  # issued by a machine; the name also has innocent meanings
    HINT = auto()  # may or may not be a secret
    AUTHORIZATION = auto()  # a header, whose value may start with a scheme


_PASSWORDS = b"password passwd passphrase passcode pwd pass rootpw bindpw pw psk masterauth authtok".split()
_OTHERS = b"secret token key credentials credential creds authorization auth _pat _salt pepper mnemonic bearer".split()
_ENDINGS = _PASSWORDS + _OTHERS
# The word that makes a name a secret's, and what may follow it in the name: a plural, a number or further words.
WORD = rb"(?i:%s)" % b"|".join(_ENDINGS)
_TAIL = rb"(?:s|S|[0-9]{1,2}|[_.-][A-Za-z0-9_.-]{1,24}|[A-Z][a-z][A-Za-z0-9]{0,20})"
NAME_END = WORD + _TAIL + rb"?(?<![.-])(?![A-Za-z0-9])"
SUFFIX = rb"(?:_?(?i:[0-9]{1,2}|value|string)|_(?i:base|prod|dev|test|old|new|confirmation|confirm))"

_LONGEST_NAME = 64
_STARTS_A_SETTING = MARGIN + rb"(?:[-#] ?|export )?"
_NAME_BYTES = ALNUM + b"_-."
_SECRET_KEYS = tuple(
    b"api secret access private auth signing encryption encrypt master account license licence subscription"
    b" app client service preshared jwt hmac admin unseal recovery".split()
)
_INNOCENT = tuple(
    b"public pub publishable cache sort primary foreign partition page next continuation sync idempotency storage"
    b" gpg max boarding season render compiler first second parameter invalid".split()
)
_PASSWORD_WORDS = tuple(b"require store key src dest db root admin user ssh smtp the with".split())
_ABOUT_A_SECRET = (
    rb"(?:ids?|names?|arn|hash|sha\d*|digest|fingerprint|address|files?|path|dir|version|at|ur[li]|type|count|limit"
    rb"|ref|prefix|format|pattern|regex|env|var|commit|[jt]sx?|py|go|rs|md|json|ya?ml)\Z"
)
_HINTS = rb"(?i:(?:password|secret|token|api_?key|credential)s?(?![a-z])|key[_-]?(?:data|live|prod))|_KEYS\Z|ApiKey"


class Name(NamedTuple):
    """A secret's name in some text. `lead` is what stands before it on its line."""

    text: bytes
    kind: Kind
    lead: bytes
    end: int

    @property
    def is_flag(self) -> bool:
        return self.text.startswith(b"-")

    @property
    def starts_line(self) -> bool:
        return bool(regex(_STARTS_A_SETTING).fullmatch(self.lead))

    def follows(self, pattern: bytes) -> bool:
        return bool(regex(pattern).search(self.lead))


def name_at(data: bytes, at: int) -> Name | None:
    """Return the name whose secret's word starts at or just after `at`, unless that name is innocent."""
    word = regex(NAME_END).search(data, at, at + _LONGEST_NAME)
    if not word:
        return None
    before = data[near_line_start(data, word.start()) : word.start()]
    lead = before.rstrip(_NAME_BYTES)
    if lead.endswith(b"\\"):
        lead = before[: len(lead) + 1]  # the n of \n
    elif lead == before and word[0].lower() in (b"key", b"pass", b"token"):
        lead = before[:-1].rstrip(ALNUM) if regex(rb"[A-Za-z] ").match(before[-2:]) else before  # as in "API key"
    text = (before[len(lead) :] + word[0])[-_LONGEST_NAME:]
    is_verdict = text.rpartition(b" ")[2] == b"PASS" and not data.startswith(b"=", word.end())  # of a test runner
    kind = kind_of(text)
    return Name(text, kind, lead, word.end()) if kind and not is_verdict else None


@lru_cache(maxsize=4096)
def kind_of(name: bytes) -> Kind | None:
    folded = regex(SUFFIX + rb"\Z").sub(b"", name.lower())
    if ending := next((ending for ending in _ENDINGS if folded.endswith(ending)), None):
        return _by_ending(name, folded[: -len(ending)], ending)
    if folded == b"secret_id":  # unlike most ids, Vault's is the secret itself
        return Kind.HINT if name.islower() else None
    words = regex(rb"(?<=[a-z])(?=[A-Z])").sub(b"_", name).lower()
    is_innocent = regex(rb"[_.-]" + _ABOUT_A_SECRET).search(words) or any(
        word in _INNOCENT for word in words.split(b"_")
    )
    return Kind.HINT if regex(_HINTS).search(words) and not is_innocent else None


def _by_ending(name: bytes, before: bytes, ending: bytes) -> Kind | None:
    qualifier = before.rstrip(b"_-. ")
    if ending in _PASSWORDS and ending not in (b"pass", b"pwd", b"pw"):
        return Kind.PASSWORD
    if ending == b"pw" and before.endswith(b"_"):
        return Kind.PASSWORD
    if ending == b"bearer" and not before:
        return None  # the scheme has a rule of its own
    if ending == b"authorization":
        return Kind.AUTHORIZATION
    if ending in (b"secret", b"mnemonic") or (ending == b"key" and qualifier.endswith(b"secret")):
        return Kind.SECRET
    if qualifier.endswith(_INNOCENT):
        return None
    is_glued = before[-1:].isalpha() and not name[len(before) : len(before) + 2].istitle()
    is_variable = bool(before) and name.isupper()
    if ending == b"key":
        if qualifier.endswith(_SECRET_KEYS) or (is_variable and before.endswith(b"_")):
            return Kind.TOKEN
        return None if is_glued else Kind.HINT
    if ending not in (b"pass", b"pwd", b"pw", b"auth"):
        return Kind.TOKEN
    if ending != b"auth" and qualifier.endswith(_PASSWORD_WORDS):
        return Kind.PASSWORD
    if is_glued:
        return None  # bypass, OLDPWD
    if before.endswith(b" "):
        return Kind.HINT  # a parking pass
    return Kind.PASSWORD if is_variable and ending != b"auth" else Kind.TOKEN
