"""Tagged placeholders resolve only where they were issued."""

import os
import re

import pytest

from smithlib.core.errors import InputError
from smithlib.masking import Masker, Vault
from tests.masking.examples import GITHUB, mixture, noise


@pytest.fixture
def vault():
    return Vault()


@pytest.fixture
def masker(vault):
    return Masker({}, vault=vault, literals=["listed-string"])


def test_each_secret_has_one_tag(masker):
    first, second, again = masker.text(f"{GITHUB} {GITHUB[:4]}{noise(36)} {GITHUB}").split()
    assert re.fullmatch(r"\[masked:github-token:[0-9a-f]{8}\]", first)
    assert first == again != second


def test_restoring_undoes_masking(masker, vault):
    for seed in range(100):
        arguments = {"edits": [{"new": mixture(seed)}], "count": 1}
        masked = masker.value(arguments)
        assert masked != arguments
        assert masker.value(masked) == masked
        assert vault.restore(masked) == arguments, seed


def test_any_other_placeholder_is_refused_even_after_it_was_read(masker, vault):
    foreign = Masker({}, vault=Vault()).text(GITHUB)
    for other in (foreign, "[masked:password]", masker.text(GITHUB)[:-3], masker.text("listed-string")):
        masker.text(other)
        with pytest.raises(InputError, match="does not hold"):
            vault.restore({"content": f"TOKEN={other}"})


def test_a_placeholder_that_is_the_files_own_text_passes(vault):
    assert vault.restore(["[masked:jwt]"], present="assert x == '[masked:jwt]'") == ["[masked:jwt]"]
    with pytest.raises(InputError):
        vault.restore(["[masked:password]"], present="assert x == '[masked:jwt]'")


def test_a_forked_child_resolves_none_of_its_parents_tags(masker, vault):
    tagged = masker.text(GITHUB)
    if (pid := os.fork()) == 0:
        try:
            vault.restore(tagged)
        except InputError:
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(pid, 0)[1] == 0
    assert vault.restore(tagged) == GITHUB


@pytest.mark.parametrize("after", ["@db.internal:5432/shop?sslmode=require", "|wc -c", "/main.py"])
def test_a_tagged_placeholder_announces_no_secret(after):
    masker = Masker({}, vault=Vault())
    for kind in "password", "github-token", "secret", "env-secret":
        for before in "", "postgres://app:", "DB_PASSWORD=":
            text = f"{before}[masked:{kind}:12ab34cd]{after}"
            assert masker.text(text) == text
    assert masker.text("postgres://app:Zq8xK2mPv9Lw@db.internal/shop").endswith("]@db.internal/shop")
