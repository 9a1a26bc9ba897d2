"""The man pages and completions are current and clean, and their examples work."""

import re
import shutil
import subprocess

import pytest

from smithlib import ToolCall, ToolResult, __version__
from tests.conftest import ROOT
from tests.pty.terminal import Terminal
from tools.generated import commands, generated_files

PAGES = sorted((ROOT / "man").iterdir())
SOURCE = "".join(f"check(step={number})\n" for number in range(120))
ROFF = {r"\-": "-", r"\(aq": "'", r"\(dq": '"', r"\(ti": "~", r"\(ha": "^", r"\&": "", r"\e": "\\"}


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def unescaped(roff):
    return re.sub("|".join(map(re.escape, ROFF)), lambda match: ROFF[match[0]], roff)


def examples():
    for page in PAGES:
        section = re.search(r"^\.SH EXAMPLES\n(.*?)^\.SH", page.read_text(), re.M | re.S)
        for index, block in enumerate(re.findall(r"^\.EX\n(.*?)^\.EE", section[1] if section else "", re.M | re.S)):
            yield pytest.param(unescaped(block), id=f"{page.name}-{index + 1}")


def test_generated_files_are_current():
    assert [path.name for path, text in generated_files().items() if path.read_text() != text] == [], "run: make man"


@pytest.mark.parametrize("command", commands(), ids=lambda command: command.name)
def test_each_command_has_help_a_version_and_a_whole_page(sh, command):
    assert all(name in sh(f"{command.name} --help").stdout for name in command.flags[0].names)
    assert sh(f"{command.name} --version").stdout == f"{command.name} {__version__}\n"
    sections = re.findall(r'^\.SH "?([A-Z ]+)', (ROOT / "man" / f"{command.name}.1").read_text(), re.M)
    assert {"SYNOPSIS", "OPTIONS", "EXIT STATUS", "EXAMPLES"} <= set(sections)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_man_has_no_warnings(sh, page):
    needs("man")
    done = sh(f"MANWIDTH=80 LC_ALL=C.UTF-8 man --warnings -l {page}")
    assert done.stderr == "" and "SEE ALSO" in done.stdout


@pytest.mark.parametrize("script", list(examples()))
def test_an_example_runs(sh, store, tmp_path, script):
    for program in {"jq", "fzf", "duckdb", "git"} & set(script.split()):
        needs(program)
    with store.create("review", cwd=str(tmp_path)) as session:
        session.append("user", "Why the timeout?")
        session.append("assistant", ToolCall("c1", "bash", {"command": "rm -rf build"}))
        session.append("tool", ToolResult("c1", "error: busy", True))
        for path in "src/auth.py", "check.py":
            session.append("assistant", ToolCall(path, "write", {"path": path, "content": SOURCE}))
            session.append("tool", ToolResult(path, "Created file"))
    (tmp_path / "src").mkdir()
    (tmp_path / "src/auth.py").write_text(SOURCE)
    sh("git init -q; smith-run --name build -- echo 'error: none'")
    sh(f"set -e\n{script}")


@pytest.fixture
def awkward_names(store):
    for name in "review", "re$(touch>hacked)":
        store.create(name).close()


def test_bash_completes_flags_choices_and_names_without_expanding_them(sh, awkward_names, tmp_path):
    def complete(*words):
        call = f"COMP_WORDS=(smith-cat {' '.join(words)}); COMP_CWORD={len(words)}"
        call += '; _smith_cat smith-cat "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf "%s\\n" "${COMPREPLY[@]}"'
        return sorted(sh(f". {ROOT}/completions/bash/smith-cat; {call}").stdout.splitlines())

    assert complete("--tr") == ["--tree"] and complete("--format", "m") == ["markdown"]
    assert complete("re") == [r"re\$\(touch\>hacked\)", "review"] and not (tmp_path / "hacked").exists()


def test_fish_completes_flags_and_names(sh, awkward_names):
    needs("fish")
    script = f'source {ROOT}/completions/fish/smith-run.fish; complete -C "smith-run --resume rev"'
    script += '; complete -C "smith-run --obs"'
    assert [line.split("\t")[0] for line in sh(f"fish -c '{script}'").stdout.splitlines()] == ["review", "--observe"]


def test_zsh_completes_flags_and_names(awkward_names):
    needs("zsh")
    for path in (ROOT / "completions" / "zsh").iterdir():
        subprocess.run(["zsh", "-n", path], check=True)
    with Terminal("zsh", "-f", "-i", columns=200) as terminal:
        terminal.send(f"fpath+=({ROOT}/completions/zsh); autoload compinit; compinit -u -D; echo loaded-$((1+1))\r")
        terminal.wait_for("loaded-2")
        terminal.send("smith-cat --tr\trev\t")
        terminal.wait_for("smith-cat --tree review")
