import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_vault.notes.redaction import ALLOW_MARKER, redact

NOISE = "Zq3xK9mPv2Lw8RtY5bNc7HdJ4fGs6AeU1oXi"
# In pieces, so that no scanner takes this file for a leak.
TOKENS = [
    "sk-" + NOISE,
    "sk-ant-" + "api03-" + NOISE,
    "sk-proj-" + NOISE,
    "sk-" + "a1b2" * 8,
    "sk_live_" + NOISE,
    "ghp_" + NOISE,
    "github_pat_" + NOISE,
    "glpat-" + NOISE[:20],
    "AKIA" + NOISE[:16].upper(),
    "AIza" + NOISE[:35],
    "xoxb-" + "1234567890-" + NOISE,
    "hf_" + NOISE,
    "npm_" + NOISE,
    "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + NOISE,
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize(
    "around", ["{}", "use {}.", "`{}`", '{{"k":"{}"}}', "密钥是{}请保存", "https://x.test/?a={}&b=1"]
)
def test_provider_tokens_go_wherever_they_stand(token, around):
    text, kinds = redact(around.format(token))
    assert token[-12:] not in text
    assert kinds


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("postgres://app:", "hunter2", "@db.test:5432/shop"),
        ("redis://:", "p@ss/w0rd", "@localhost"),
        ("DB_PASSWORD=", "swordfish", "\nPORT=8787"),
        ("DB_PASSWORD = ", "swordfish", ""),
        ("DB_PASSWORD: ", "swordfish", ""),
        ("export PGPASSWORD=", "swordfish", " && psql"),
        ("DB_PASSWORD=", "Tr0ub(4)dor", ""),
        ('SESSION_SECRET="', "correct horse battery", '"'),
        ("AWS_SECRET_ACCESS_KEY=", "wJalr/K7MDENG/" + NOISE[:26], ""),
        ("aws_secret_access_key = ", "wJalr/K7MDENG/" + NOISE[:26], ""),
        ("STRIPE=", NOISE, ""),
        ("MAPS_KEY=", "0123456789abcdef0123456789abcdef", ""),
        ('{"apiKey": "', "abcd1234efgh", '"}'),
        ("password: ", "hunter2", ""),
        ("The password is ", "hunter2", "."),
        ("数据库密码：", "hunter2", "，别外传"),
        ("Authorization: Bearer ", NOISE, ""),
        ("curl -u admin:", "hunter2", " localhost"),
        ("mysql --password=", "swordfish", " shop"),
        (
            "key:\n",
            "-----BEGIN RSA PRIVATE" + f" KEY-----\n{NOISE}\n{NOISE}\n-----END RSA PRIVATE KEY-----",
            "\nnext",
        ),
        ("", "-----BEGIN PRIVATE" + f" KEY-----\n{NOISE}\n{NOISE}", "\nand so on"),
    ],
)
def test_only_the_secret_goes(before, secret, after):
    text, (kind,) = redact(before + secret + after)
    assert text == f"{before}[REDACTED:{kind}]{after}"


@pytest.mark.parametrize(
    "text",
    [
        "PORT=8787",
        "MAX_TOKENS=4096 and TOKEN_TTL=3600 and PASSWORD_MIN_LENGTH=12",
        "COMMIT=9fceb02d0ae598e95dc970b74767f19372d61af8",
        "REQUEST=123e4567-e89b-12d3-a456-426614174000",
        "token = get_token()",
        "TOKEN = get_token()",
        "API_KEY=os.environ['API_KEY']",
        "connect(password=password, token=self.token)",
        "def login(password: str, api_key: str | None = None)",
        "API_KEY=$API_KEY and SECRET=${SECRET} and TOKEN=<your token> and API_KEY=your-key-here",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "http://localhost:8080/users/@me and git@example.com:acme/shop.git",
        "The password is stored in the keychain; the token is valid for 24h.",
        "Auth token: expires hourly",
        "pip install scikit-learn, or sk-learn-compatible-estimators-only",
        "Use Bearer authentication.",
        "CLASS=AbstractSingletonProxyFactoryBean2",
        "PWD=/home/dev/shop",
        "primary_key=True, sort_key=name",
        f"API_KEY=abc123def456  <!-- {ALLOW_MARKER} -->",
    ],
)
def test_what_only_looks_like_a_secret_stays(text):
    assert redact(text) == (text, [])


PIECES = st.sampled_from([*TOKENS[:3], "password", "TOKEN", "=", ": ", '"', "://", "@", " ", "\n", "hunter2", "a"])


@given(st.lists(PIECES | st.text(max_size=4), max_size=25).map("".join))
def test_a_token_on_its_own_line_goes_whatever_surrounds_it(text):
    assert NOISE not in redact(f"{text.replace(NOISE, '')}\nghp_{NOISE}\n").text


@pytest.mark.parametrize("text", ["DB_PASSWORD=swordfish", "postgres://a:b1@h", f"token: '{TOKENS[0]}'"])
def test_redacting_twice_changes_nothing_more(text):
    once = redact(text).text
    assert redact(once) == (once, [])
