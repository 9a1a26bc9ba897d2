"""What a tool is, and what it is given to work with."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.model import Image, ToolCall
from ...masking import Vault
from ..providers.protocol import ToolSpec
from ..turn import Turn

_TYPES = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}


@dataclass(frozen=True)
class Workspace:
    """The folder that tools run in, and the store that they get as $SMITH_DIR, so that refs in results resolve."""

    folder: str
    store: str

    def locate(self, path: str) -> str:
        return os.path.join(self.folder, os.path.expanduser(path))

    def holds(self, path: str) -> bool:
        """Whether the path stays inside the folder once its symbolic links are followed."""
        return Path(os.path.realpath(self.locate(path))).is_relative_to(os.path.realpath(self.folder))

    def without_links(self, path: str) -> str:
        """The file that a path leads to, as a patch must name it. The folder keeps its own spelling."""
        real, folder = Path(os.path.realpath(self.locate(path))), os.path.realpath(self.folder)
        return str(self.folder / real.relative_to(folder) if real.is_relative_to(folder) else real)


@dataclass(frozen=True)
class Invocation:
    """One call in progress."""

    call: ToolCall
    turn: Turn
    workspace: Workspace
    limit: int  # about how many characters its result may have
    made_up: Sequence[str]  # the placeholders for values that the model wrote out in this very reply

    @property
    def vault(self) -> Vault:
        return self.turn.conversation.vault

    def arguments(self) -> dict[str, Any]:
        return real_arguments(self.call, self.vault)

    def path(self) -> str:
        return self.workspace.locate(self.vault.restore(self.call.arguments["path"]))


def real_arguments(call: ToolCall, vault: Vault, present: str = "") -> dict[str, Any]:
    """Give the arguments with real values for placeholders. `present` is the content of the file to change."""
    given = {name: value for name, value in call.arguments.items() if value is not None}
    restored: dict[str, Any] = vault.restore(given, present=present)
    return restored


@dataclass(frozen=True)
class Result:
    text: str
    error: bool = False
    image: Image | None = None
    meta: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Tool(ToolSpec):
    """A tool that the model can call. `run` may raise InputError or OSError, which become its result."""

    run: Callable[[Invocation], Result]
    asks: Callable[[Invocation], bool] = lambda _: True  # whether the call needs permission

    def check(self, arguments: Any) -> None:
        if not isinstance(arguments, dict):
            raise InputError(f"the arguments of {self.name} must be one complete, valid JSON object")
        properties = self.schema["properties"]
        for name, value in arguments.items():
            if name not in properties:
                raise InputError(f"{self.name} has no argument {name!r}; it takes {', '.join(properties)}")
            if value is not None and type(value) not in _TYPES[properties[name]["type"]]:
                raise InputError(f"{name!r} must be of type {properties[name]['type']}")
        for name in self.schema["required"]:
            if arguments.get(name) is None:
                raise InputError(f"{self.name} needs the argument {name!r}")


def schema(required: dict[str, str], **optional: str) -> dict[str, Any]:
    """Each argument is given with its JSON type."""
    properties = {name: {"type": type} for name, type in (required | optional).items()}
    return {"type": "object", "properties": properties, "required": list(required)}
