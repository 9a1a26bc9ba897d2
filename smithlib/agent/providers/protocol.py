"""What passes between the loop and a provider, in no API's own terms."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ...context.messages import Message
from ...core.errors import SmithError
from ...core.model import Block, ToolCall
from ...masking.trees import gather

# Takes "text", "thinking" or "call", and a piece of it. It raises to end a reply that is no longer wanted.
OnPiece = Callable[[str, str], None]


class ProviderError(SmithError):
    """The model could not be asked, or did not finish its reply."""


class Rejected(ProviderError):
    """The provider will not take something in the request."""


class NotServed(ProviderError):
    """The server does not know the model, or does not serve it through this API."""


class ContextOverflow(ProviderError):
    """The request is too long. `window` is the model's limit in tokens, if the provider named it."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass
class Request:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    cache: bool = True  # whether a later request will begin like this one


@dataclass
class Reply:
    """The model's reply. `stop` is "length" or "refusal" if the model did not finish."""

    blocks: list[Block]
    usage: dict[str, int]
    stop: str = ""
    phase: str = ""  # the provider's label for commentary or a final answer, which it wants to be sent back


class Provider(Protocol):
    """One model behind one API. Threads may share a provider."""

    name: str
    model: str

    def window(self) -> int:
        """How many tokens the model takes. It may ask the server, and guesses if that fails."""

    def reply(self, request: Request, on_piece: OnPiece) -> Reply:
        """Send the request and stream the reply. Any failure raises ProviderError."""


def parse_call(id: str | None, name: str, arguments: str) -> ToolCall:
    """Parse a call. Arguments that are not storable JSON stay a string, which the tool will refuse."""
    try:
        value = json.loads(arguments or "{}")
        gather(value, [])  # refuses what is nested too deeply
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        value = arguments
    return ToolCall(str(id or f"call_{os.urandom(6).hex()}"), str(name), value)
