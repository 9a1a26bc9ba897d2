"""The cues for a secret's name with a value.

They are as narrow as they can be, since code is full of such names. Any value counts after a password's name. After
one with innocent meanings, such as `key`, the value must show something that words and numbers lack.
"""

from .names import SUFFIX, WORD
from .rule import CUE_LINE_END as _END
from .rule import CUE_QUOTE as _QUOTE

_PASSWORD = (
    rb"(?i:passw(?:or)?d|passphrase|passcode|requirepass|masterauth|authtok|rootpw|bindpw|[_.-]pass|_pw|psk|pwd)"
)
_STRONG = rb"(?:%s|(?i:secret(?:_?key)?|api_?key|mnemonic|authorization))" % _PASSWORD
_VARIABLE = rb"(?:KEY|TOKEN|AUTH|CREDENTIALS?|CREDS|_PAT|_SALT)"
_CLOSING = rb"""[\\"'`\]\[*]*(?:[ \t]|\\+t)*"""
_FURTHER_WORDS = rb"(?:[0-9][0-9]?|[_.-][\w.-]+?|[A-Z][a-z][A-Za-z0-9]*?)?"
_GAP = rb"(?:[^\w\n.-]|\\t)(?:[^\w\n]|\\t)*"
_GLUE = rb"(?:(?:is|was|or|default|unwrap_or|[sS]tr(?:ing)?|None|quot|[0-9])%s){0,2}" % _GAP
_ODD_CASE = rb"[a-z][A-Z][a-z][A-Z]|[A-Z]{2}[a-z][A-Z]|[A-Z][a-z][A-Z]{2}"
_ODD_PAIR = rb"(?:[A-Za-z][0-9!@#$%%^&*+]|[0-9][A-Za-z]|[0-9]{6}|%s)" % _ODD_CASE
_ODD = rb'(?:[^\s"\\]{3,}?%s|\w{0,2}%s\w{8})' % (_ODD_PAIR, _ODD_PAIR)
_TYPE = rb"(?:: ?[&A-Za-z][\w' \[\]?]*?|\[[0-9]*\])?"

AT_THE_NAME = [
    # password: anything
    _STRONG + SUFFIX + b"?" + _CLOSING + rb"(?:[:=\x00]|\?=|<-| string =|As String =)",
    # A_TOKEN=anything, or its value on the next line
    _VARIABLE + SUFFIX + rb"?(?:%s[:=\x00]| ?\\*(?:\r|\\[rn]|(?m:$)))" % _CLOSING,
    rb"(?i:_keys|secrets|passwords|apikeys)" + _CLOSING + rb"[:=\x00]|TOKENS=[A-Za-z]",
    # token is x7Kq..., and any other punctuation between the two
    WORD + _FURTHER_WORDS + _GAP + _GLUE + _ODD,
    rb"(?i:key|token|secret) (?:for [\w @.-]+?(?::| is) %s|will be|is now|is set)" % _ODD,
    # "token": "a long word"
    rb"(?:(?i:token|_key|auth|credentials?)|Key)" + _CLOSING + rb"(?:[:=] ?%s|[=\x00])[\w+/-]{12}" % _QUOTE,
    # token: and a line end
    WORD + _CLOSING + rb" ?(?::|:?=) ?(?:[|>(\[][+-]?)?" + _END,
    # token: Type = wrap("...")
    WORD + _TYPE + rb" :?= ?(?:new |\[\])?(?:[\w:]+\()?" + _QUOTE + rb"""[^\s"'\\]{8}""",
    # "token": { "value": ...
    rb"(?:%s|(?i:secret|token|key))%s:? ?\{" % (_PASSWORD, _QUOTE),
    # <token type="any">anything
    WORD + rb" \w+=%s[\w-]*%s>" % (_QUOTE, _QUOTE),
    # <password>anything, password anything, password 'anything', and a value on the next line
    _PASSWORD + rb"""(?: \w+=|%s?>|%s? ?\\*%s| [^\s"\\]{4,}%s| %s[^\s"\\])""" % (_QUOTE, _QUOTE, _END, _END, _QUOTE),
    _PASSWORD + rb" (?:(?:is \w+ )?for|is now|will be|(?:is |was |has been )?(?:set|reset|changed) to) ",
    # getenv("DB_PASSWORD", "anything")
    rb"""(?:%s|SECRET(?:_KEY)?)[\\"')\]]* ?(?:,|or|\|\||\?[?:]|\{) *(?:default=)?%s[^\s"'\\]""" % (_PASSWORD, _QUOTE),
    # "Authorization", "Basic anything"
    rb"(?i:authorization)%s?,? ?%s\w+ " % (_QUOTE, _QUOTE),
]
BEFORE_THE_NAME = [
    # --token anything
    rb"""--[a-z-]*%s(?:%s, ?| )%s?[^\s"'\\$.<-]{4}""" % (WORD, _QUOTE, _QUOTE),
    # name: A_TOKEN
    rb"""(?i:name|key)%s?[ :=>]{1,3}%s?[\w./:-]*?%s(?:[\\"'<,\r]| --|(?m:$))""" % (_QUOTE, _QUOTE, WORD),
]
