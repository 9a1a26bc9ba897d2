"""Made-up secrets, assembled at run time so that no scanner finds one here, and text that holds none."""

import random
import string

_random = random.Random(7)


def noise(length: int, alphabet: str = string.ascii_letters + string.digits) -> str:
    return "".join(_random.choices(alphabet, k=length))


GITHUB = "gh" + "p_" + noise(36)
PASSWORD = "w7" + noise(12)
KEY_LINES = [
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    *(noise(30) + "/+" + noise(32) for _ in range(5)),
    noise(18) + "==",
    "-----END RSA " + "PRIVATE KEY-----",
]
KEY = "\n".join(KEY_LINES)

SHAPES = [
    ("github-token", GITHUB),
    ("github-token", "github_" + "pat_" + noise(22) + "_" + noise(59)),
    ("anthropic-key", "sk-" + "ant-api03-" + noise(40) + "-_" + noise(53)),
    ("openai-key", "sk-" + "proj-" + noise(120)),
    ("api-key", "sk-" + noise(48)),
    ("gitlab-token", "gl" + "pat-" + noise(27) + ".01." + noise(9)),
    ("aws-key-id", "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")),
    ("google-key", "AI" + "za" + noise(35)),
    ("slack-token", "xo" + "xb-1234567890-" + noise(24)),
    ("slack-webhook", "hooks.slack" + ".com/services/T0" + noise(8) + "/B0" + noise(8) + "/" + noise(24)),
    ("stripe-key", "sk_" + "live_" + noise(24)),
    ("npm-token", "np" + "m_" + noise(36)),
    ("pypi-token", "pypi-" + "AgEIcHlwaS5vcmc" + noise(80)),
    ("huggingface-token", "h" + "f_" + noise(34)),
    ("sendgrid-key", "S" + "G." + noise(22) + "." + noise(43)),
    ("jwt", "ey" + "J" + noise(30) + ".ey" + "J" + noise(60) + "." + noise(43)),
    ("private-key", KEY),
    ("private-key", KEY.replace("\n", "\r\n")),
    ("private-key", KEY.replace("\n", "\\n")),
    ("private-key", "\n    12\t".join(KEY_LINES)),
    ("private-key", "\n".join(KEY_LINES[:4])),
]

# Text with @@ where the secret goes, the secret, and its kind.
CASES = [
    *(("found @@ in it", secret, kind) for kind, secret in SHAPES),
    ("DB_PASSWORD=@@", "swordfish", "password"),
    ("export DB_PASS='@@'", "two words", "password"),
    ("  password: @@", "hunter2", "password"),
    ('{"password": "@@", "user": "ann"}', 'a\\"é/' + PASSWORD, "password"),
    ('{\\"password\\": \\"@@\\"}', PASSWORD, "password"),
    ('password: str = "@@"', PASSWORD, "password"),
    ("mysql --password @@ db", PASSWORD, "password"),
    ("Server=db;Password=@@;Port=1", PASSWORD, "password"),
    ("postgres://ann:@@@db.internal/app", "p@ss" + PASSWORD, "password"),
    ("redis://:@@@cache", PASSWORD, "password"),
    ("curl -u ann:@@ https://host", PASSWORD, "password"),
    ("aws_secret_access_key = @@", "/k" + noise(17) + "/" + noise(20), "secret"),
    ("GET /v1?access_token=@@&page=2", noise(32, "0123456789abcdef"), "secret"),
    ("const apiKey = '@@';", noise(24), "secret"),
    ("SECRET_KEY_BASE=@@", noise(64), "secret"),
    ("//registry.npmjs.org/:_authToken=@@", noise(36), "secret"),
    ("-H 'Authorization: Bearer @@'", noise(40), "authorization"),
    ("Authorization: Basic @@", "YWRtaW46" + "YWRtaW4=", "authorization"),
    ("GITHUB_TOKEN=@@", GITHUB, "github-token"),
    ("https://x-access-token:@@@github.com/a/b", GITHUB, "github-token"),
    ("API_\x1b[01;31m\x1b[KTOKEN\x1b[m\x1b[K=@@", noise(20), "secret"),
    ("DB_PW=@@", PASSWORD, "password"),
    ("DB_PASSWORD=@@\n", "w7(" + noise(12), "password"),
    ("AUTH_SALT=@@", noise(32), "secret"),
    ("API_KEY_MAPS=@@", "4k" + noise(30), "secret"),
    ("API_KEYS=@@", "4k" + noise(30), "secret"),
    ("https://@@@git.internal/a/b.git", "4f" + noise(38, "0123456789abcdef"), "secret"),
    ("https://@@", "discord" + ".com/api/webhooks/123456789012345678/" + noise(68), "discord-webhook"),
]

ORDINARY = [
    "Boarding pass: LH4721-22A",
    "Your parking pass: LH4721-22A",
    'apiKey = "disabled"',
    'password: "unchanged", secret = "inherit", API_KEY=required',
    "mysql -u root -p shop; mkdir -p out/a1; docker run -p 8080:80 web",
    "mysql -u root -p shop_db2; kubectl get secret db-creds-v2 -o yaml",
    'fields = ("password", "password2")',
    "passwd: files systemd",
    'primaryKey: "order_2024_id"',
    "Use the --password flag, or --token TOKEN",
    "The password is stored in the keychain, and the token is valid for 3600s",
    "    password: The password of the user",
    '"Resource": "arn:aws:rds:*:*:db:reader-2"',
    '_HEX_PAT = r"[0-9A-Fa-f]{1,4}"',
    "private_key: Ed25519PrivateKey",
    "cache key: setup-uv-1-x86_64-linux-f6c65b29c82e498115b3dc43",
    "Cookie: theme=dark; lang=en-US",
    "token = get_token()",
    "password: str",
    "max_tokens=4096",
    "MAX_TOKENS=128000 TOKEN_TYPE=urn:ietf:jwt SECRET_STORE=prod-vault-eu2b",
    "SECRET_ID=123e4567-e89b-12d3-a456-426614174000",
    "PASSWORD=read_v2(path)",
    "ssh://continuous-integration@host",
    "connect(password=password, token=self.token)",
    "password = base64.b64decode(rest)",
    'input("Password: ").strip() + "!"',
    'api_key = os.environ["OPENAI_API_KEY"]',
    "API_KEY=your-key-here",
    "TOKEN=$GITHUB_TOKEN",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "PWD=/home/ann/project2b",
    "SSH_KEY=~/.ssh/id_ed25519",
    "if password == other_password2:",
    '{"password": "Enter your password", "key": "a1b2c3d4e5f6"}',
    '{"nextPageToken": "CiAKGjBpNDd2Nmp2"}',
    "--- PASS: TestInit2FallsBackToStderr (0.00s)",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "id 123e4567-e89b-12d3-a456-426614174000",
    "http://localhost:8080/a@b and postgres://user:password@host",
    "docker run -u 1000:1000 task-0123456789abcdefghijklmnop",
    "arn:aws:secretsmanager:eu-west-1:1:secret:prod-db-a1B2c3",
    "Authorization: Bearer <token>",
    KEY_LINES[0] + " opens it; see 3f786850e387550fdab836ed7e6dc881de23001b",
    "naïve 日本語 \u2028 \0 🙂",
]


def mixture(seed: int) -> str:
    """Lines of both kinds, in a seeded order."""
    chance = random.Random(seed)
    lines = [text.replace("@@", secret, 1) for text, secret, _ in chance.sample(CASES, 5)]
    lines += chance.sample(ORDINARY, 5)
    chance.shuffle(lines)
    return "".join(line + chance.choice(["\n", "\r\n", " "]) for line in lines)


def in_clear(store, secret, refs=None):
    """The findings of a search for the secret, but for those that say it is sealed."""
    return [finding for finding in store.verify(refs, secrets=[secret]) if not finding.problem.endswith("sealed")]
