"""Where each agent keeps its settings, and the hook, server and skill that it gets there."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..core.xdg import user_path
from ..store.homes import own_folder
from . import texts
from .commands import Commands
from .document import Keys
from .entries import Entry, Hook, Named, Notify, Required, Settings, WholeFile
from .files import Original
from .json_document import CommentedJsonDocument, JsonDocument
from .toml_document import TomlDocument

HOOK, SERVER, SKILL = "hook", "MCP server", "skill"


def has_mcp_sdk() -> bool:
    return find_spec("mcp") is not None


class Agent(ABC):
    """`name` is also that of its program. `advice` is what the person should know once its entries are in."""

    name: str
    title: str
    advice = ""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._home = self._find_home()

    def is_installed(self) -> bool:
        return self._home.is_dir() or shutil.which(self.name) is not None

    def entries(self) -> list[Entry]:
        skill = WholeFile(SKILL, self._home / "skills/smith/SKILL.md", texts.skill(self._commands))
        return [*self._hooks_and_server(), skill]

    def _find_home(self) -> Path:
        return Path(own_folder(self.name))

    @abstractmethod
    def _hooks_and_server(self) -> Iterator[Entry]: ...

    def _hook(self, settings: Settings, *keys: str, **options: Any) -> Hook:
        return Hook(HOOK, settings, keys, self._commands.hook_line(), **options)

    def _server(self, settings: Settings, keys: Keys = ("mcpServers", "smith"), **more: Any) -> Named:
        command, *arguments = self._commands.server.words
        fields = {"command": command, "args": arguments, "env": self._commands.server.variables, **more}
        return Named(SERVER, settings, keys, fields, wanted=has_mcp_sdk())


class Claude(Agent):
    name, title = "claude", "Claude Code"

    def _hooks_and_server(self) -> Iterator[Entry]:
        for event in "Stop", "SessionEnd":  # a turn that is interrupted has no Stop
            yield self._hook(Settings(self._home / "settings.json", JsonDocument), "hooks", event)
        folder = self._home if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
        yield self._server(Settings(folder / ".claude.json", JsonDocument), type="stdio")


class Codex(Agent):
    """Its `notify` command needs no trust, but there is only one. If that is taken, a hook waits to be trusted."""

    name, title = "codex", "Codex"

    def _hooks_and_server(self) -> Iterator[Entry]:
        config = Settings(self._home / "config.toml", TomlDocument)
        notify = Notify(HOOK, config, ("notify",), ["/bin/sh", "-c", self._commands.hook_line(' "$1"'), "smith"])
        is_taken = any(_is_taken_in(path, notify) for path in (config.path, Path("/etc/codex/config.toml")))
        if is_taken:
            self.advice = (
                "its notify command is set already, so smith has a hook, which runs once you trust it in /hooks"
            )
        yield replace(notify, wanted=not is_taken)
        yield self._hook(Settings(self._home / "hooks.json", JsonDocument), "hooks", "Stop", wanted=is_taken)
        yield self._server(config, ("mcp_servers", "smith"))


class Gemini(Agent):
    name, title = "gemini", "Gemini CLI"

    def _find_home(self) -> Path:
        return super()._find_home() / ".gemini"

    def _hooks_and_server(self) -> Iterator[Entry]:
        settings = Settings(self._home / "settings.json", CommentedJsonDocument)
        yield self._hook(settings, "hooks", "AfterAgent")
        yield self._server(settings)


class Opencode(Agent):
    """With any plugin, version 1 does not start until it has fetched its plugin library, so offline it would hang."""

    name = title = "opencode"

    def _find_home(self) -> Path:
        return Path(user_path("config", "opencode"))

    def _hooks_and_server(self) -> Iterator[Entry]:
        has_library = (self._home / "node_modules/@opencode-ai/plugin").is_dir()
        takes_plugins = has_library or shutil.which("opencode2") is not None
        if not takes_plugins:
            self.advice = "it gets no hook until it has fetched its plugin library: start it once, then run this again"
        plugin = texts.script(self._commands, texts.OPENCODE_PLUGIN)
        yield WholeFile(HOOK, self._home / "plugins/smith.js", plugin, wanted=takes_plugins)
        server = self._commands.server
        fields = {"type": "local", "command": server.words, "environment": server.variables}
        files = [self._home / "opencode.jsonc", self._home / "opencode.json"]
        for path in files:
            wanted = path == _first_existing(files) and has_mcp_sdk()
            yield Named(SERVER, Settings(path, CommentedJsonDocument), ("mcp", "smith"), fields, wanted=wanted)


class Pi(Agent):
    name = title = "pi"

    def is_installed(self) -> bool:
        return self._home.is_dir()  # other programs are called pi too

    def _hooks_and_server(self) -> Iterator[Entry]:
        yield WholeFile(HOOK, self._home / "extensions/smith.js", texts.script(self._commands, texts.PI_EXTENSION))
        yield self._server(Settings(self._home / "mcp.json", JsonDocument))


class Copilot(Agent):
    name, title = "copilot", "Copilot CLI"

    def _hooks_and_server(self) -> Iterator[Entry]:
        hooks = Settings(self._home / "hooks/smith.json", JsonDocument)
        yield Required(HOOK, hooks, ("version",), 1)
        yield self._hook(hooks, "hooks", "Stop", line_key="bash", is_grouped=False)
        yield self._server(Settings(self._home / "mcp-config.json", JsonDocument), type="local", tools=["*"])


class Qwen(Agent):
    name, title = "qwen", "Qwen Code"

    def _hooks_and_server(self) -> Iterator[Entry]:
        settings = Settings(self._home / "settings.json", CommentedJsonDocument)
        yield self._hook(settings, "hooks", "Stop")
        yield self._server(settings)


class Droid(Agent):
    """It reads hooks from only the first of three files, so making another would switch the person's own off."""

    name, title = "droid", "Droid"

    def _find_home(self) -> Path:
        return super()._find_home() / ".factory"

    def _hooks_and_server(self) -> Iterator[Entry]:
        files = [self._home / name for name in ("hooks.json", "hooks/hooks.json", "settings.json")]
        for path in files:
            keys = ("hooks", "Stop") if path.name == "settings.json" else ("Stop",)
            yield self._hook(Settings(path, CommentedJsonDocument), *keys, wanted=path == _first_existing(files))
        yield self._server(Settings(self._home / "mcp.json", CommentedJsonDocument), type="stdio")


class Cursor(Agent):
    name, title = "cursor", "Cursor"

    def _find_home(self) -> Path:
        return Path.home() / ".cursor"

    def _hooks_and_server(self) -> Iterator[Entry]:
        hooks = Settings(self._home / "hooks.json", CommentedJsonDocument)
        yield Required(HOOK, hooks, ("version",), 1)
        yield self._hook(hooks, "hooks", "stop", is_grouped=False)
        yield self._server(Settings(self._home / "mcp.json", CommentedJsonDocument), type="stdio")


def _is_taken_in(path: Path, entry: Named) -> bool:
    try:
        return entry.is_taken(entry.settings.syntax(Original.read(path).text))
    except (OSError, ValueError):
        return False  # the fault is reported if the file is to be edited


def _first_existing(files: list[Path]) -> Path:
    """If none exists, the last."""
    return next((path for path in files if path.exists()), files[-1])


AGENTS: tuple[type[Agent], ...] = (Claude, Codex, Gemini, Opencode, Pi, Copilot, Qwen, Droid, Cursor)
