"""smith-setup --agents adds entries that work, keeps everything else, and can take them out again."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

from smithlib import Store
from smithlib.core.errors import WriteError
from smithlib.setup.files import Original

ADD, REMOVE = "smith-setup --agents", "smith-setup --agents --remove"
THEIR_HOOK = {"hooks": [{"type": "command", "command": "smith-import --hook"}]}
SETTINGS = {
    ".claude/settings.json": json.dumps({"model": "é", "hooks": {"Stop": [THEIR_HOOK], "SessionEnd": []}}, indent=4),
    ".claude.json": '{"mcpServers":{},"cost":1.10}',
    ".codex/config.toml": '# mine\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x"  # why\n\n# next\n[tui]\n',
    ".gemini/settings.json": '{\n\t// mine\n\t"ui": {"theme": "x"} // why\n}\n',
    ".config/opencode/opencode.jsonc": '{\n  "mcp": {\n    "other": {},\n  },\n}\n',
    ".config/opencode/node_modules/@opencode-ai/plugin/package.json": "{}",
    ".pi/agent/mcp.json": "",
    ".copilot/config.json": "{}",
    ".qwen/settings.json": "{}\n",
    ".factory/settings.json": json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}),
    ".cursor/hooks.json": '{"hooks": {}}',
}
SPELLINGS = {"plain": str, "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}


@pytest.fixture
def agents(save):
    for name, text in SETTINGS.items():
        save(name, text)


def read(path):
    return (tomllib.loads if path.suffix == ".toml" else json.loads)(path.read_text("utf-8-sig"))


def run_bare(argv, home, **options):
    """Run a command as an agent might: from anywhere, with nothing of the person's environment."""
    environment = {"HOME": str(home), "PATH": os.defpath}
    return subprocess.run(argv, env=environment, cwd="/", capture_output=True, text=True, check=True, **options)


def wait_for(store, word):
    deadline = time.monotonic() + 60
    while not list(Store(store).grep(word)):
        assert time.monotonic() < deadline


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_it_is_safe_to_repeat_and_removal_restores_every_byte(sh, save, snapshot, tmp_path, spelling):
    for name, text in SETTINGS.items():
        save(name, SPELLINGS[spelling](text)).chmod(0o664)
    before = snapshot()
    printed = sh(ADD).stdout
    for title in "Claude Code", "Codex", "Gemini CLI", "opencode", "pi", "Copilot CLI", "Qwen Code", "Droid", "Cursor":
        assert all(re.search(f"^{title}: .*{part}.* in /", printed, re.M) for part in ("hook", "MCP server", "skill"))
    after = snapshot()
    for path, (mode, data) in before.items():
        assert after[path][0] == mode
        if data:
            assert after[path][1][:3] == data[:3] or spelling == "plain"
            assert b"\r\n" not in data or after[path][1].count(b"\n") == after[path][1].count(b"\r\n")
    assert sh(ADD).stdout.count("up to date") == 9 and snapshot() == after
    sh(REMOVE)
    assert snapshot() == before and not (tmp_path / "store").exists()
    assert "nothing" in sh(REMOVE).stderr and snapshot() == before


def test_an_agent_that_has_never_run_is_left_without_a_trace(sh, stand_in, snapshot, home):
    calls = [stand_in(name) for name in ("claude", "codex", "copilot", "cursor")]
    sh(ADD)
    assert read(home / ".cursor/hooks.json")["version"] == 1 and (home / ".claude.json").stat().st_mode & 0o077 == 0
    sh(f"{REMOVE} --only codex")
    assert not (home / ".codex").exists() and (home / ".claude.json").exists()
    sh(REMOVE)
    assert snapshot() == {} and not any(call() for call in calls)


def test_removal_keeps_the_edits_made_since(sh, agents, home):
    sh(ADD)
    settings, config = home / ".claude/settings.json", home / ".codex/config.toml"
    edited = read(settings) | {"theme": "dark"}
    edited["hooks"]["Stop"][1]["hooks"].append({"type": "command", "command": "say done"})
    settings.write_text(json.dumps(edited, indent=2))
    config.write_text(config.read_text() + "\n# later\n[later]\nx = 1\n")
    (home / ".claude/skills/smith/notes.md").write_text("mine")
    sh(REMOVE)
    stop = [THEIR_HOOK, {"hooks": [{"type": "command", "command": "say done"}]}]
    expected = {"model": "é", "hooks": {"Stop": stop, "SessionEnd": []}, "theme": "dark"}
    assert settings.read_text() == json.dumps(expected, indent=2)
    assert config.read_text() == SETTINGS[".codex/config.toml"] + "\n# later\n[later]\nx = 1\n"
    assert os.listdir(home / ".claude/skills/smith") == ["notes.md"]


def test_a_new_store_replaces_the_old_paths_and_keeps_added_fields(sh, agents, home, tmp_path):
    sh(f"{ADD} --dir before")
    config = home / ".codex/config.toml"
    config.write_text(config.read_text() + "enabled = false\n")
    sh(f"{ADD} --dir after --dir more --all-projects")
    assert [path.name for path in home.rglob("*") if path.is_file() and "/before" in path.read_text()] == ["setup.json"]
    server = read(config)["mcp_servers"]["smith"]
    assert server["args"] == ["--dir", f"{tmp_path}/after", "--dir", f"{tmp_path}/more", "--all-projects"]
    assert server["enabled"] is False and len(read(home / ".claude/settings.json")["hooks"]["Stop"]) == 2


def test_the_hooks_and_the_server_work_with_any_paths_and_no_environment(sh, agents, save, home, awkward):
    for name in "setup", "import", "mcp", "run":
        (awkward / f"smith-{name}").symlink_to(Path(sys.executable).with_name(f"smith-{name}"))
    store, key = awkward / "store", awkward / "key"
    sh(f"{shlex.quote(str(awkward))}/{ADD}", env={"SMITH_DIR": str(store), "SMITH_KEY_FILE": str(key)})

    message = {"role": "user", "content": "zeppelin ghp_" + "a1B2c3D4e5F6" * 3}
    record = {"type": "user", "uuid": "u", "parentUuid": None, "sessionId": "s", "cwd": "/", "message": message}
    transcript = save("s.jsonl", json.dumps(record | {"timestamp": "2027-01-01T00:00:00Z"}) + "\n")
    line = read(home / ".claude/settings.json")["hooks"]["Stop"][1]["hooks"][0]["command"]
    assert not re.search(r"\$[\w{]|\{env:", line)
    run_bare(["sh", "-c", line], home, input=json.dumps({"transcript_path": str(transcript)}))
    wait_for(store, "zeppelin")
    assert key.exists()

    transcript.write_text(transcript.read_text().replace('"s"', '"t"').replace("zeppelin", "gondola"))
    run_bare([*read(home / ".codex/config.toml")["notify"], json.dumps({"transcript_path": str(transcript)})], home)
    wait_for(store, "gondola")

    server = read(home / ".claude.json")["mcpServers"]["smith"]
    assert run_bare([server["command"], *server["args"]], home, input="").stderr == ""
    (awkward / "smith-import").unlink()
    run_bare(["sh", "-c", line], home, input="{}")
    sh(REMOVE)
    assert {name: (home / name).read_text() for name in SETTINGS} == SETTINGS


def test_the_commands_in_the_skill_run(sh, agents, home, store, tmp_path):
    with store.create("past", cwd=str(tmp_path)) as session:
        session.append("user", "The flaky login has this exact text")
    (tmp_path / "src").mkdir()
    (tmp_path / "src/auth.py").write_text("pass\n" * 120)
    sh(ADD)
    lines = re.findall("^smith-.*", (home / ".claude/skills/smith/SKILL.md").read_text(), re.M)
    done = [sh(line.replace("REF", "past:1").replace("SESSION", "past"), status=None) for line in lines]
    assert len(done) == 6 and all(each.returncode < 2 for each in done) and all(each.stdout for each in done[:4])


def test_a_notify_command_is_never_replaced_and_no_hook_is_trusted(sh, save, home, snapshot):
    config = save(".codex/config.toml", "notify = ['smith-import', '--hook']\n")
    before = snapshot()
    assert "trust it in /hooks" in sh(ADD).stderr
    assert read(config).keys() == {"notify", "mcp_servers"} and read(config)["notify"] == ["smith-import", "--hook"]
    assert len(read(home / ".codex/hooks.json")["hooks"]["Stop"]) == 1
    sh(REMOVE)
    assert snapshot() == before


@pytest.mark.parametrize(("old", "new"), [('["/bin/sh"', '["chime", "--then", "/bin/sh"'), (" || ", "; chime || ")])
def test_a_notify_command_that_was_built_on_smiths_is_the_persons(sh, save, old, new):
    config = save(".codex/config.toml", "")
    sh(ADD)
    config.write_text(config.read_text().replace(old, new))
    notify = read(config)["notify"]
    sh(f"{ADD}; {REMOVE}")
    assert "chime" in str(notify) and read(config) == {"notify": notify}


def test_the_persons_own_server_and_skill_of_that_name_stay(sh, save):
    texts = {
        ".claude.json": '{"mcpServers": {"smith": {"command": "smith-mcp"}}}',
        ".claude/skills/smith/SKILL.md": "x",
    }
    paths = {save(name, text): text for name, text in texts.items()}
    assert sh(ADD).stderr.count("left as it is") == 2
    sh(REMOVE)
    assert {path: path.read_text() for path in paths} == paths


def test_droids_hook_joins_the_file_that_it_reads(sh, agents, save, home):
    sh(ADD)
    assert not (home / ".factory/hooks.json").exists()
    hooks = save(".factory/hooks.json", "{}")
    sh(ADD)
    assert len(read(hooks)["Stop"]) == 1
    assert (home / ".factory/settings.json").read_text() == SETTINGS[".factory/settings.json"]


def test_opencode_gets_no_plugin_that_could_hold_up_its_start(sh, save, home):
    save(".config/opencode/opencode.json", "{}")
    assert "start it once" in sh(ADD).stderr and not (home / ".config/opencode/plugins").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".claude/settings.json", '{\n"a": 1,\n', "line 3"),
        (".claude/settings.json", "{} // Claude Code ignores a file with comments", "line 1"),
        (".claude/settings.json", "[]", "not a JSON object"),
        (".claude/settings.json", '{"hooks": []}', "hooks is not an object"),
        (".claude/settings.json", '{"hooks": {"SessionEnd": "x"}}', "hooks.SessionEnd is not a list"),
        (".claude/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        (".gemini/settings.json", "{} /* open", "line 1"),
        (".codex/config.toml", "a = 1\nb =\n", "line 2"),
        (".codex/config.toml", "mcp_servers = 1\n", "mcp_servers is not an object"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_reported_and_the_rest_is_done(sh, agents, save, home, name, content, cause):
    path = save(name, content)
    data = path.read_bytes()
    [problem] = [line for line in sh(ADD, status=2).stderr.splitlines() if str(path) in line]
    assert cause in problem and "smith" in read(home / ".claude.json")["mcpServers"]
    sh(REMOVE, status=None)
    assert path.read_bytes() == data


def test_a_link_stays_a_link_and_a_read_only_file_is_left(sh, save, home, snapshot):
    target = save("dotfiles/settings.json", "{}\n")
    locked = save(".claude.json", "{}")
    locked.chmod(0o444)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to("../dotfiles/settings.json")
    before = snapshot()
    assert "read-only" in sh(ADD, status=2).stderr
    assert (home / ".claude/settings.json").is_symlink() and "hooks" in read(target) and locked.read_text() == "{}"
    sh(REMOVE)
    assert snapshot() == before


def test_a_file_that_changes_meanwhile_is_not_overwritten(save, home):
    original = Original.read(save("settings.json", "old"))
    path = save("settings.json", "the agent's")
    with pytest.raises(WriteError):
        original.replace("smith's")
    assert path.read_text() == "the agent's" and os.listdir(home) == ["settings.json"]


def test_a_dry_run_shows_the_changes_and_makes_none(sh, agents, snapshot, tmp_path):
    before = snapshot()
    assert "\n+[mcp_servers.smith]\n" in sh(f"{ADD} --dry-run").stdout
    assert snapshot() == before and not (tmp_path / "store").exists()
    sh(ADD)
    after = snapshot()
    assert "\n-[mcp_servers.smith]\n" in sh(f"{REMOVE} --dry-run").stdout and snapshot() == after


def test_variables_move_an_agents_folder(sh, snapshot, tmp_path):
    for name in "claude", "codex":
        (tmp_path / name).mkdir()
    sh(f"CLAUDE_CONFIG_DIR=claude CODEX_HOME=codex XDG_STATE_HOME=$PWD/state {ADD}")
    assert set(os.listdir(tmp_path / "claude")) == {".claude.json", "settings.json", "skills"}
    assert "notify" in read(tmp_path / "codex/config.toml") and snapshot() == {}


def test_without_the_sdk_it_says_so_and_adds_no_server(sh, agents, home, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['mcp'] = None\n")
    assert "smith-sessions[mcp]" in sh(ADD, env={"PYTHONPATH": str(tmp_path)}).stderr
    assert read(home / ".claude.json")["mcpServers"] == {} and "notify" in read(home / ".codex/config.toml")


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--agents", 0, "no agent is installed"),
        ("--agents --only codex", 2, "not installed: Codex"),
        ("--agents --only emacs", 2, "not one of"),
        ("--agents --only timer --dir s3://bucket", 2, "URL"),
        ("--agents --only timer --dir $'a\\nb'", 2, "control characters"),
        ("--agents claude", 2, "unexpected argument"),
        ("--agents --prefix x", 2, "--prefix"),
        ("--only claude", 2, "need --agents"),
    ],
)
def test_a_request_that_cannot_be_met_gets_one_line_and_writes_nothing(sh, snapshot, tmp_path, options, status, cause):
    [line] = sh(f"smith-setup {options}", status=status).stderr.splitlines()
    assert cause in line and snapshot() == {} and not (tmp_path / "store").exists()


def test_without_agents_it_only_links_the_manual(sh, agents, snapshot, home):
    before = snapshot()
    assert "/share/man/man1/smith-ls.1" in sh("smith-setup --dry-run").stdout and snapshot() == before
    sh("smith-setup; smith-setup")
    assert (home / ".local/share/man/man1/smith-ls.1").is_file() and before.items() <= snapshot().items()
    sh("smith-setup --remove")
    assert not [path for path in home.rglob("*") if path.is_symlink()]


def test_a_bare_remove_takes_out_the_entries_too_and_one_for_a_prefix_does_not(sh, agents, snapshot):
    before = snapshot()
    sh(f"{ADD}; smith-setup --prefix elsewhere --remove")
    assert snapshot() != before
    sh("smith-setup --remove")
    assert snapshot() == before
