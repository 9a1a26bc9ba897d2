"""Credentials that can be told by their look alone: a vendor's prefix, then a body."""

from binascii import b2a_base64

from ..patterns import Cues, quote, regex
from ..spans import ALNUM, Span

_ALNUM = rb"[A-Za-z0-9]{%d,1024}"
_URLSAFE = rb"[\w-]{%d,1024}"

_ENCODED_KEYS = b" ".join(
    b2a_base64(b"-----BEGIN %sPRIVATE KEY" % sort)[:24] for sort in (b"", b"RSA ", b"EC ", b"OPENSSH ", b"ENCRYPTED ")
)

# Kind, prefixes, body. Bodies may run longer than today's, since vendors lengthen them without notice.
_TABLE = (
    ("anthropic-key", b"sk-ant-", _URLSAFE % 20),
    ("openai-key", b"sk-proj- sk-svcacct- sk-admin-", _URLSAFE % 20),
    ("openrouter-key", b"sk-or-v1-", _ALNUM % 32),
    ("api-key", b"sk-", _ALNUM % 20 + rb"[\w-]{0,1024}"),
    ("github-token", b"ghp_ gho_ ghu_ ghr_", _ALNUM % 20),
    ("github-token", b"ghs_", rb"\w{20,1024}(?:[\w-]{0,64}\.[\w-]{16,2048}\.[\w-]{16,1024})?"),
    ("github-token", b"github_pat_", rb"\w{30,255}"),
    ("gitlab-token", b"glpat- gldt- glrt- glptt- gloas-", _URLSAFE % 20 + rb"(?:\.\w\w\.\w{9})?"),
    ("aws-key-id", b"AKIA ASIA", rb"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("google-key", b"AIza", rb"[\w-]{35}(?![\w-])"),
    ("google-token", b"GOCSPX-", _URLSAFE % 24),
    ("google-token", b"ya29.", rb"(?:c\.)?[\w-]{30,4096}"),
    ("slack-token", b"xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-", rb"\d[\w-]{18,1024}"),
    ("slack-webhook", b"hooks.slack.com", rb"\\?/(?:services|workflows|triggers)(?:\\?/\w{8,64}){3,4}"),
    ("discord-webhook", b"discord.com discordapp.com", rb"\\?/api\\?/webhooks\\?/\d{16,22}\\?/[\w-]{30,128}"),
    ("stripe-key", b"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", _ALNUM % 20),
    ("npm-token", b"npm_", _ALNUM % 36),
    ("pypi-token", b"pypi-AgE", rb"[\w-]{50,4096}"),
    ("huggingface-token", b"hf_", _ALNUM % 34),
    ("groq-key", b"gsk_", _ALNUM % 48),
    ("xai-key", b"xai-", _ALNUM % 60),
    ("perplexity-key", b"pplx-", _ALNUM % 40),
    ("sendgrid-key", b"SG.", rb"[\w-]{20,24}\.[\w-]{39,64}"),
    ("digitalocean-token", b"dop_v1_ doo_v1_ dor_v1_", _ALNUM % 64),
    ("shopify-token", b"shpat_ shpca_ shppa_ shpss_", _ALNUM % 32),
    ("docker-token", b"dckr_pat_", _URLSAFE % 24),
    ("linear-key", b"lin_api_", _ALNUM % 40),
    ("supabase-key", b"sb_secret_ sbp_", _URLSAFE % 30),
    ("tailscale-key", b"tskey-", _URLSAFE % 30),
    ("vault-token", b"hvs. hvb.", _URLSAFE % 24),
    ("grafana-token", b"glsa_ glc_", rb"[\w+/=]{32,1024}"),
    ("sentry-token", b"sntrys_ sntryu_", rb"[\w+/=]{40,1024}"),
    ("doppler-token", b"dp.st. dp.pt. dp.ct.", rb"[\w.-]{40,128}"),
    ("pulumi-token", b"pul-", rb"[0-9a-f]{40}"),
    ("planetscale-token", b"pscale_pw_ pscale_tkn_", _URLSAFE % 32),
    ("atlassian-token", b"ATATT3", rb"[\w=-]{100,1024}"),
    ("postman-key", b"PMAK-", _URLSAFE % 50),
    ("newrelic-key", b"NRAK-", _ALNUM % 27),
    ("rubygems-key", b"rubygems_", rb"[0-9a-f]{48}"),
    ("square-token", b"sq0atp- sq0csp-", _URLSAFE % 22),
    ("sonar-token", b"sqp_ squ_ sqa_", rb"[0-9a-f]{40}"),
    ("nvidia-key", b"nvapi-", _URLSAFE % 60),
    ("teams-webhook", b"webhook.office.com", rb"\\?/webhookb2(?:\\?/[\w@-]{2,128}){4,6}"),
    ("docker-config", b"eyJhdXRocyI6", rb"[A-Za-z0-9+/=]{40,}+"),
    # The base64 of a key block's first line.
    ("private-key", _ENCODED_KEYS, rb"[A-Za-z0-9+/=]{40,}+"),
    ("1password-token", b"ops_eyJ", rb"[\w+/=-]{100,4096}"),
    ("age-key", b"AGE-SECRET-KEY-1", rb"[A-Z0-9]{58}"),
    ("jwt", b"eyJ", rb"[\w-]{10,1024}+\.ey[\w-]{10,8192}+\.[\w-]{16,2048}"),
)
_SHAPES = {prefix: (kind, body) for kind, prefixes, body in _TABLE for prefix in prefixes.split()}
_PREFIXES = tuple(sorted(_SHAPES, key=len, reverse=True))
# These turn up by chance inside words and base64, so they count only at the start of a word.
_AMBIGUOUS = {b"AKIA", b"ASIA", b"AIza", b"sbp_"} | {prefix for prefix in _SHAPES if len(prefix) < 4}
_BLOB_CONTEXT = 48
_BODY_BYTES = ALNUM + b"_-.+/=\\"

_ANY_PREFIX = b"|".join(map(quote, _PREFIXES))
CUE = b"|".join(quote(prefix) + (rb"[A-Za-z0-9]{20}" if prefix == b"sk-" else b"") for prefix in _PREFIXES)
_cues = Cues([CUE])


def confirm(data: bytes, at: int) -> Span | None:
    if not data.startswith(_PREFIXES, at):
        return None
    prefix = next(prefix for prefix in _PREFIXES if data.startswith(prefix, at))
    if prefix in _AMBIGUOUS and not _starts_word(data, at):
        return None
    kind, body = _SHAPES[prefix]
    match = regex(body).match(data, at + len(prefix))
    if not match or regex(rb"(?:[a-z]{1,12}[_-]){3}[a-z_-]*+|.{0,8}[xX*_.-]{12,}+").fullmatch(match[0]):
        return None  # words or crosses: somebody's example
    return Span(at, match.end(), kind)


def find(data: bytes) -> list[Span]:
    return [span for at in _cues.places(data) if (span := confirm(data, at))]


def unfinished(data: bytes) -> int:
    """Return where a shape may have begun that more bytes could complete or lengthen."""
    word = len(data.rstrip(_BODY_BYTES))
    whole = regex(_ANY_PREFIX).search(data, word)
    while whole and whole[0] in _AMBIGUOUS and not _starts_word(data, whole.start()):
        whole = regex(_ANY_PREFIX).search(data, whole.start() + 1)
    if whole:
        return whole.start()
    for at in range(max(word, len(data) - len(_PREFIXES[0])), len(data)):
        if _starts_word(data, at) and any(prefix.startswith(data[at:]) for prefix in _PREFIXES):
            return at
    return len(data)


def _starts_word(data: bytes, at: int) -> bool:
    before = data[max(0, at - _BLOB_CONTEXT) : at]
    if before[-1:].isalnum():
        # The letter may end an escape: \n, %3D, \u0020 or a terminal's.
        return bool(regex(rb"(?:\\[nrt]|%[0-9A-F]{2}|\\u\w{4}|\[[0-9;?]*+[A-Za-z])\Z").search(before))
    in_blob = len(before) == _BLOB_CONTEXT and regex(rb"(?:[a-z0-9_+/-]*+[A-Z]){8}[\w+/-]*+").fullmatch(before)
    return not in_blob
