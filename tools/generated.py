"""Each generated file, as it should be."""

from __future__ import annotations

import importlib
import re
import tomllib
from pathlib import Path

from smithlib.cli.flags import Command, Flag

from . import completions

ROOT = Path(__file__).resolve().parent.parent


def commands() -> list[Command]:
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    return [importlib.import_module(target.partition(":")[0]).COMMAND for target in scripts.values()]


def _roff(text: str) -> str:
    return text.replace("\\", r"\e").replace("-", r"\-").replace("~", r"\(ti")


def _option(flag: Flag) -> str:
    names = ", ".join(rf"\fB{_roff(name)}\fR" for name in flag.names)
    value = rf" \fI{flag.value}\fR" if flag.value else ""
    return f".TP\n{names}{value}\n{_roff(flag.help[0].upper() + flag.help[1:])}.\n"


def _man_page(command: Command, page: str) -> str:
    options = "".join(map(_option, command.flags))
    return re.sub(r"(?<=BEGIN OPTIONS\n).*(?=\.\\\" END OPTIONS)", lambda _: options, page, flags=re.DOTALL)


def generated_files() -> dict[Path, str]:
    files = {}
    for command in commands():
        page = ROOT / "man" / f"{command.name}.1"
        files[page] = _man_page(command, page.read_text())
        files[ROOT / "completions" / "bash" / command.name] = completions.bash(command)
        files[ROOT / "completions" / "zsh" / f"_{command.name}"] = completions.zsh(command)
        files[ROOT / "completions" / "fish" / f"{command.name}.fish"] = completions.fish(command)
    return files
