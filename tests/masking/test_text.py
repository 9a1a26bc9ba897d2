"""What is masked in plain text, and what is left alone."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from smithlib.masking import Masker, count_placeholders
from tests.masking.examples import CASES, GITHUB, ORDINARY, PASSWORD, mixture

masker = Masker({})


@pytest.mark.parametrize(("text", "secret", "kind"), CASES, ids=range(len(CASES)))
def test_only_the_secret_is_replaced(text, secret, kind):
    assert masker.text(text.replace("@@", secret, 1)) == text.replace("@@", f"[masked:{kind}]", 1)


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_text_is_left_alone(text):
    assert masker.text(text) == text


@pytest.mark.parametrize("secret", ["swordfish", "correct horse battery staple", "w7'" + PASSWORD, 'a"b' + PASSWORD])
@pytest.mark.parametrize("name", ["password: ", "password = ", "DB_PASSWORD="])
def test_a_password_that_ends_a_line_of_settings_is_masked_whole(name, secret):
    assert masker.text(f"[db]\n{name}{secret}\n") == f"[db]\n{name}[masked:password]\n"


def test_masking_twice_changes_nothing():
    for seed in range(200):
        once = masker.text(mixture(seed))
        assert count_placeholders(once.encode())
        assert masker.text(once) == once


def test_lone_surrogates_and_invalid_bytes_survive():
    assert masker.text(f"\ud83d\udcc3\udca9 {GITHUB}") == "\ud83d\udcc3\udca9 [masked:github-token]"
    assert masker.data(b"\xff\0" + GITHUB.encode() + b"\xc3") == b"\xff\0[masked:github-token]\xc3"


def test_a_colour_inside_a_secret_hides_nothing_and_is_kept():
    text = f"\x1b[31m{GITHUB[:3]}\x1b[m{GITHUB[3:]} next"
    assert masker.text(text) == "\x1b[31m[masked:github-token]\x1b[m next"


def test_environment_values_are_masked_anywhere():
    environ = {"DEPLOY_TOKEN": "plain-looking-value", "DATABASE_URL": f"postgres://ann:{PASSWORD}@db/app"}
    assert Masker(environ).text(f"xplain-looking-valuex {PASSWORD}") == "x[masked:env-secret]x [masked:env-secret]"


def test_paths_switches_and_common_words_in_the_environment_are_not():
    environ = {
        "PWD": "/home/ann/x1y2z3",
        "SIGNING_KEY": "/etc/keys/signing.pem",
        "USE_TOKEN": "true",
        "SECRET_STORE": "production-vault-2",
        "DB_PASSWORD": "postgres",
        "BUILD_ID": "a1b2c3d4e5f6",
    }
    text = " ".join(environ.values())
    assert Masker(environ).text(text) == text


def test_a_path_with_a_random_name_is_no_secret(tmp_path):
    path = "/tmp/tmp.Kq7XzR2VbN/shop"
    for line in f"PWD={path}", f'declare -x PWD="{path}"', f"GOOGLE_APPLICATION_CREDENTIALS={path}":
        assert Masker({"PWD": path, "GOOGLE_APPLICATION_CREDENTIALS": path}).text(line) == line
    (folder := tmp_path / "Kq7XzR2VbN").mkdir()
    elsewhere = f"/.{folder}"  # under none of the usual roots
    assert Masker({"PWD": elsewhere}).text(elsewhere) == elsewhere


def test_the_process_environment_is_the_default(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", PASSWORD)
    assert Masker().text(PASSWORD) == "[masked:env-secret]"


def test_off_masks_nothing():
    assert Masker.off().text(GITHUB) == GITHUB
    assert Masker.off().value({"password": PASSWORD}) == {"password": PASSWORD}
    assert Masker.off().stream().feed(GITHUB.encode()) == GITHUB.encode()


def test_threads_share_a_masker():
    texts = [mixture(seed) for seed in range(100)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(masker.text, texts)) == [masker.text(text) for text in texts]


def test_a_forked_child_masks():
    masker.text(GITHUB)
    if (pid := os.fork()) == 0:
        os._exit(masker.text(GITHUB) != "[masked:github-token]")
    assert os.waitpid(pid, 0)[1] == 0
