"""What is masked comes back exactly for those who continue a session, and for nobody else."""

import json
import os
import stat
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smithlib import MissingKeyError, SmithError, Text, Thinking, ToolCall, ToolResult
from smithlib.core import limits
from smithlib.masking import Masker, Vault, key_path, reveal_bytes
from smithlib.masking.keyfile import sealing_key
from tests.masking.examples import GITHUB, KEY_LINES, PASSWORD, mixture, noise

SETTING = f"DB_PASSWORD={PASSWORD}"
PIECES = [GITHUB, SETTING, PASSWORD, "[masked:password]", "\x1b[1m", '"', " ", "\n", "\\", "é", "\ud800", "\0"]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
values = st.recursive(
    texts | st.integers(0, 10**8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts | st.just("password"), inner, max_size=3),
    max_leaves=6,
)


def stored(store):
    return b"".join(path.read_bytes() for path in Path(store.path).iterdir())


@pytest.fixture
def sealed(store):
    with store.create(id="sealed") as session:
        session.append("user", "hello")
        session.append("tool", ToolResult("1", SETTING))
    return store


def test_every_part_of_an_entry_comes_back(store):
    @given(texts, values, values)
    def check(text, arguments, note):
        blocks = (Thinking(text, "signed"), Text(text), ToolCall(text, "bash", arguments), ToolResult("1", text))
        with session.batch(durable=False):
            number = session.append("assistant", blocks, meta={"note": note}).entry
        entry = session.reader.entry(number)
        assert (entry.blocks, entry.meta) == (blocks, {"note": note})
        assert GITHUB not in str(session.masked_reader.entry(number).blocks)

    with store.create() as session:
        check()
        session.append("assistant", patch := ToolCall("1", "edit", {"lines": KEY_LINES}))
        assert session.reader.tail(1)[0].blocks == (patch,)
    assert GITHUB.encode() not in stored(store) and SETTING.encode() not in stored(store)


@pytest.mark.parametrize("step", [1, 7, 4096])
def test_output_comes_back_byte_for_byte(store, step):
    data = b"\x82\xa1a\xb9" + mixture(step).encode() + b"\xff\xc3 " + SETTING.encode() + b"\xa1b\x01"
    with store.create() as session, session.batch():
        output = session.output()
        for at in range(0, len(data), step):
            output.append(data[at : at + step], quiet=True, last=at + step >= len(data))
    text = "".join(entry.text for entry in store.open(session.id, reveal=True).entries())
    assert text.encode("utf-8", "surrogateescape") == data and PASSWORD.encode() not in stored(store)


def test_a_secret_at_the_limit_of_nesting_is_sealed_searched_and_scrubbed(store):
    deep = GITHUB
    for _ in range(limits.NESTING):
        deep = [deep]
    with store.create(id="deep", masker=Masker(vault=Vault())) as session:
        session.append("assistant", ToolCall("1", "bash", deep))
        assert session.reader.entry(1).blocks[0].arguments == deep
    assert store.verify(secrets=[GITHUB]) and not store.verify([store.scrub("deep", [GITHUB])], secrets=[GITHUB])


def test_a_source_comes_back_byte_for_byte():
    masker = Masker({}).for_session()
    for seed in range(40):
        record = {"text": mixture(seed) + "[masked:jwt]", "password": 12345678 + seed}
        data = json.dumps(record, indent=seed % 2 or None).encode() + b"\r\n\xff " + SETTING.encode()
        masked, sealed = masker.sealed_source(data)
        assert PASSWORD.encode() not in masked and reveal_bytes(masked, sealed) == data


def test_only_the_secrets_are_sealed_and_each_once():
    data = json.dumps({"text": f"{'words ' * 1000}{GITHUB} " * 50}).encode()
    assert len(Masker({}).for_session().sealed_source(data).sealed) < 200


def test_the_next_writer_masks_a_sealed_value_where_it_stands_bare(sealed):
    for id in "sealed", sealed.fork("sealed"), sealed.salvage("sealed"):
        with sealed.resume(id) as session:
            session.append("tool", ToolResult("2", f"cut: {PASSWORD}"))
            assert [entry.text for entry in session.reader.tail(2)] == [SETTING, f"cut: {PASSWORD}"]
    assert PASSWORD.encode() not in stored(sealed)


def test_a_value_is_still_remembered_after_a_change_was_taken_back(store):
    with store.create() as session:
        with pytest.raises(ZeroDivisionError), session.batch():
            session.append("user", SETTING)
            raise ZeroDivisionError
        session.append("user", SETTING)
    with store.resume(session.id) as session:
        assert session.masker.text(PASSWORD) == "[masked:secret]"


def test_a_tag_stands_for_the_same_value_after_a_resume(store):
    with store.create(masker=Masker(vault=Vault())) as session:
        session.append("tool", tagged := session.masker.text(GITHUB))
    with store.resume(session.id, masker=Masker(vault=(vault := Vault()))) as session:
        assert vault.restore(tagged) == session.reader.entry(1).text == GITHUB


def test_the_key_is_private_and_made_only_for_a_secret(store, sh):
    script = "import sys, smithlib; smithlib.Store().create().append('user', 'hello'); print(*sys.modules)"
    assert "cryptography" not in sh(f'{sys.executable} -c "{script}"').stdout and not os.path.exists(key_path())
    store.create().append("user", SETTING)
    assert [stat.S_IMODE(os.stat(path).st_mode) for path in (key_path(), Path(key_path()).parent)] == [0o600, 0o700]


def test_processes_that_race_to_make_the_key_agree():
    with ProcessPoolExecutor(4) as pool:
        futures = [pool.submit(sealing_key) for _ in range(8)]
    assert {future.result() for future in futures} == {sealing_key()}


@pytest.mark.parametrize("replaced", [False, True])
def test_without_the_key_only_the_values_are_out_of_reach(sealed, sh, replaced):
    key = Path(key_path()).rename(key_path() + ".away")
    if replaced:
        with sealed.resume("sealed") as session:
            session.append("user", f"API_TOKEN={noise(20)}")
    assert "[masked:password]" in sh("smith-verify --deep; smith-fork sealed | smith-cat -").stdout
    with pytest.raises(MissingKeyError, match="reveal=False"):
        sealed.open("sealed", reveal=True).entry(2)
    before = stored(sealed)
    for command in "cat --reveal", "verify --secrets list", "fork --scrub list", "fork --scrub list --replace":
        assert key_path() in sh(f"echo hello > list; smith-{command} sealed", status=2).stderr
    assert stored(sealed) == before
    with open(key_path(), "a", newline="") as file:  # a key file may hold the keys of several machines
        file.write("\r\n" + key.read_text())
    assert SETTING in sh("smith-cat --reveal sealed").stdout


def test_a_key_file_that_holds_no_key_is_never_overwritten(sealed):
    Path(key_path()).write_text("something else")
    with sealed.resume("sealed") as session:
        session.append("user", "no secret")
        with pytest.raises(SmithError, match="no key can be read"):
            session.append("user", GITHUB)
    assert Path(key_path()).read_text() == "something else"


def test_with_sealing_off_a_secret_is_gone(store, monkeypatch):
    monkeypatch.setenv("SMITH_SEAL", "0")
    with store.create() as session:
        session.append("user", SETTING)
        assert session.reader.entry(1).text == "DB_PASSWORD=[masked:password]"
    assert not os.path.exists(key_path())
