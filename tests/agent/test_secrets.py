"""Secrets reach neither the file nor the provider, and the user's files keep them."""

import json
import re
from pathlib import Path

import pytest

from tests.agent.scripts import TOKEN, bash, call, write_script
from tests.agent.server import Say
from tests.masking.examples import KEY, KEY_LINES
from tests.pty.terminal import Terminal

PLAIN_SECRET = "correct9horse7battery"


@pytest.fixture
def placeholder(rig):
    (rig.folder / ".env").write_text(f"TOKEN={TOKEN}\nDEBUG=0\n")
    return re.search(r"\[masked:.*?\]", rig.use(call("read", path=".env")).text)[0]


def test_no_secret_reaches_the_file_a_request_or_a_listener(rig, provider, server, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", PLAIN_SECRET)
    rig.open()
    (rig.folder / ".env").write_text(f"KEY={TOKEN}\n")
    (rig.folder / "AGENTS.md").write_text(f"Deploy with {TOKEN}")
    split = f"printf {TOKEN[:9]}; sleep 0.2; tail -c +14 .env"
    calls = (("bash", {"command": "cat .env; env"}), ("bash", {"command": split}), ("read", {"path": ".env"}))
    server.script = [Say(calls=calls), Say(f"Is {TOKEN} it?")]
    shown = []
    agent = rig.agent(provider, text=shown.append)
    agent.prompt(f"use {TOKEN}")
    agent.compact(focus=TOKEN)
    seen = (
        json.dumps([server.requests, server.summaries, "".join(shown)]).encode() + Path(rig.session.path).read_bytes()
    )
    assert TOKEN[9:].encode() not in seen and PLAIN_SECRET.encode() not in seen
    assert "DEPLOY_TOKEN=[masked:" in server.last


def test_a_secret_that_only_this_run_knows_is_masked_in_old_entries(rig, provider, server, monkeypatch):
    rig.session.append("user", f"it is {PLAIN_SECRET}")
    monkeypatch.setenv("DEPLOY_TOKEN", PLAIN_SECRET)
    rig.open(rig.session.id)
    rig.agent(provider).prompt("go")
    assert "it is [masked:" in server.last


def test_reading_part_of_a_key_block_shows_none_of_it(rig):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n" * 5
    (rig.folder / "key").write_text(f"-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n")
    assert "MIIE" not in rig.use(call("read", path="key", offset=3, limit=2)).text


def test_tools_get_the_real_value_of_a_placeholder(rig, placeholder):
    rig.use(call("edit", path=".env", old_text=f"{placeholder}\nDEBUG=0", new_text=f"{placeholder}\nDEBUG=1"))
    rig.use(call("write", path="written", content=placeholder))
    rig.use(bash(f"printf %s '{placeholder}' > printed"))
    assert (rig.folder / ".env").read_text() == f"TOKEN={TOKEN}\nDEBUG=1\n"
    assert (rig.folder / "written").read_text() == (rig.folder / "printed").read_text() == TOKEN


def test_a_placeholder_from_before_a_resume_and_a_fork_stands_for_its_own_value(rig, placeholder):
    rig.open(rig.store.fork(rig.session.id))
    rig.use(call("write", path="written", content=placeholder))
    assert (rig.folder / "written").read_text() == TOKEN


def test_without_the_key_a_placeholder_from_before_a_resume_is_refused(rig, placeholder, monkeypatch, tmp_path):
    monkeypatch.setenv("SMITH_KEY_FILE", str(tmp_path / "another-key"))
    rig.open(rig.session.id)
    for reply in call("write", path=".env", content=placeholder), bash(f"echo '{placeholder}' > .env"):
        result = rig.use(reply)
        assert result.error and "does not hold" in result.text
    assert TOKEN in (rig.folder / ".env").read_text()


def test_a_placeholder_that_is_a_files_own_text_can_be_edited(rig):
    (rig.folder / "doc").write_text("Shown as [masked:jwt].")
    rig.use(call("edit", path="doc", old_text="as [masked:jwt]", new_text="like [masked:jwt]"))
    assert (rig.folder / "doc").read_text() == "Shown like [masked:jwt]."


def test_a_restored_value_is_masked_when_a_tool_prints_it_without_its_name(rig):
    (rig.folder / ".env").write_text(f"DB_PASSWORD={PLAIN_SECRET}\n")
    placeholder = rig.use(call("read", path=".env")).text.strip().partition("=")[2]
    assert rig.use(bash(f"echo '{placeholder}' | tee bare")).text == f"{placeholder}\n"
    assert rig.use(call("read", path="bare")).text == f"{placeholder}\n"
    assert PLAIN_SECRET.encode() not in Path(rig.session.path).read_bytes()


def test_a_value_that_was_masked_by_its_name_is_masked_when_printed_bare(rig):
    (rig.folder / ".env").write_text(f"DB_PASSWORD={PLAIN_SECRET}\n")
    rig.use(bash("cat .env; seq 300000; cut -d= -f2 .env"))
    rig.use(bash(". ./.env; echo connecting with $DB_PASSWORD"))
    assert PLAIN_SECRET.encode() not in Path(rig.session.path).read_bytes()


@pytest.mark.parametrize("value", ["Xy7$k2Lp9Qzt", "Xy7k2;Lp9Qzt88"])
def test_a_value_that_bash_would_act_on_is_not_put_in_a_command(rig, value):
    (rig.folder / ".env").write_text(f"DB_PASSWORD={value}\n")
    placeholder = re.search(r"\[masked:.*?\]", rig.use(call("read", path=".env")).text)[0]
    assert "use write or edit" in rig.use(bash(f"echo DB_PASSWORD={placeholder} > .env")).text
    assert (rig.folder / ".env").read_text() == f"DB_PASSWORD={value}\n"


def test_the_lines_of_a_masked_key_still_count(rig):
    (rig.folder / "notes").write_text(f"before\n{KEY}\nafter\n")
    assert rig.use(call("read", path="notes", offset=len(KEY_LINES) + 2)).text == "after\n"


def test_the_answer_shows_what_the_model_made_up_and_no_secret_that_it_copied(rig, placeholder, sh, tmp_path):
    rig.session.close()
    resume = f"smith-run --resume {rig.session.id} --mock script.jsonl"
    answer = f'password = "{PLAIN_SECRET}"  # not {placeholder}\n'
    write_script(tmp_path, answer)
    assert sh(f"{resume} 'write a test'").stdout == answer
    # From then on the model sees a placeholder for its own value too.
    stored = sh(f"smith-cat -k assistant --format raw {rig.session.id} | tail -1").stdout
    write_script(tmp_path, stored)
    assert PLAIN_SECRET not in stored and sh(f"{resume} again").stdout == answer
    with Terminal("sh", "-c", f"{resume} 'once more'", cwd=tmp_path, columns=200) as terminal:
        terminal.wait_for(answer.strip())


def test_a_resumed_agent_masks_a_bare_value_that_it_sealed_before(rig, provider, server):
    (rig.folder / ".env").write_text(f"DB_PASSWORD={PLAIN_SECRET}\nKEY={TOKEN}\n")
    rig.use(call("read", path=".env"))
    rig.open(rig.session.id)
    server.script = [Say(calls=(("bash", {"command": "cut -d= -f2 .env"}),))]
    agent = rig.agent(provider)
    agent.prompt("go")
    agent.compact()
    seen = json.dumps([server.requests, server.summaries]).encode() + Path(rig.session.path).read_bytes()
    assert PLAIN_SECRET.encode() not in seen and TOKEN.encode() not in seen
    assert rig.results()[-1].text.count("[masked:") == 2


def test_the_note_of_a_change_beside_a_key_holds_none_of_it(rig):
    (rig.folder / "notes").write_text(f"{KEY}\nafter\n")
    assert not rig.use(call("edit", path="notes", old_text="after", new_text="later")).error
    stored = Path(rig.session.path).read_bytes()
    assert not any(line.encode() in stored for line in KEY_LINES[1:-1])


def test_a_change_beside_secrets_is_an_exact_patch_once_revealed(rig, sh):
    (rig.folder / ".env").write_text(f"DB_PASSWORD={PLAIN_SECRET}\nDEBUG=0\n")
    (rig.folder / "notes").write_text(f"{KEY}\nafter\n")
    sh("cp -r project before")
    rig.use(call("edit", path=".env", old_text="DEBUG=0", new_text=f"KEY={TOKEN}"))
    rig.use(call("edit", path="notes", old_text="after", new_text="later"))
    rig.session.describe(cwd=str(rig.folder))
    assert PLAIN_SECRET not in sh(f"smith-diff {rig.session.id}").stdout
    sh(f"smith-diff --reveal {rig.session.id} | (cd before && git apply) && diff -r before project")
