"""The command lines that agents and timers run. They hold every path, since their environment is not the person's."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import InputError
from ..core.refs import is_url
from ..formats.registry import TOOLS
from ..masking.keyfile import key_path
from ..store.homes import locate

KEY_VARIABLE = "SMITH_KEY_FILE"
# Agents expand $NAME and {env:NAME} in their settings before any shell sees them, and fish reads \\ inside quotes.
_EXPANDED = re.compile(r"[${\\]")
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""  # as `quote` writes one
_HOOK = re.compile(rf'{KEY_VARIABLE}=(?:{_WORD} ){{2,3}}--hook --dir {_WORD}(?: "\$1")? \|\| true')


def quote(word: str) -> str:
    """A word for a shell, with empty quotes after each character at which an agent might begin to expand it."""
    return _EXPANDED.sub(r"\g<0>''", shlex.quote(word))


def is_hook_line(line: object) -> bool:
    """Whether smith-setup wrote this line, with whatever paths, and the person has added no command to it."""
    return isinstance(line, str) and _HOOK.fullmatch(line) is not None


@dataclass(frozen=True)
class Invocation:
    words: list[str]
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def line(self) -> str:
        settings = [f"{name}={quote(value)}" for name, value in self.variables.items()]
        return " ".join([*settings, *map(quote, self.words)])

    def unexpandable(self) -> "Invocation":
        """The same, by way of a shell if an agent could take part of a path for a variable."""
        is_plain = not _EXPANDED.search("".join([*self.words, *self.variables.values()]))
        return self if is_plain else Invocation(["/bin/sh", "-c", self.line])


class Commands:
    """smith's commands as they are installed, for a store with these folders. The first takes the imports."""

    def __init__(self, store_folders: Sequence[str], all_projects: bool) -> None:
        if is_url(store_folders[0]):
            raise InputError(f"{store_folders[0]}: a store at a URL cannot take imports")
        self.store = Path(store_folders[0])
        self.folder = _commands_folder()
        self.dir_flags = [word for folder in store_folders for word in ("--dir", folder)]
        variables = {KEY_VARIABLE: key_path()}
        if seal := os.environ.get("SMITH_SEAL"):
            variables["SMITH_SEAL"] = seal
        importer, store = str(self.folder / "smith-import"), self.dir_flags[:2]
        self.hook = Invocation([importer, "--hook", *store], variables)
        self.full_import = Invocation([importer, "--quiet", *store], variables | _tools_homes())
        server = [str(self.folder / "smith-mcp"), *self.dir_flags, *["--all-projects"] * all_projects]
        self.server = Invocation(server, variables).unexpandable()
        for text in *server, *self.full_import.variables.values():
            if re.search(r"[\x00-\x1f\ud800-\udfff]", text):
                raise InputError(f"{text!r}: settings cannot hold a path with control characters or invalid UTF-8")

    def hook_line(self, more: str = "") -> str:
        """It succeeds even when smith has been uninstalled, since an agent acts on its hook's status."""
        return f"{self.hook.line}{more} || true"


def _commands_folder() -> Path:
    """The folder of the running command. pipx and uv keep their links there good across upgrades."""
    called = Path(os.path.abspath(sys.argv[0]))
    has_siblings = all(called.with_name(name).exists() for name in ("smith-import", "smith-mcp"))
    return called.parent if has_siblings else called.resolve().parent


def _tools_homes() -> dict[str, str]:
    """The variables that say where the tools keep their sessions here."""
    return {home.variable: locate(tool, home) for tool in TOOLS for home in tool.homes if os.environ.get(home.variable)}
