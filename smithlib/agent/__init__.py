"""The coding agent: a loop over a provider and four tools, on a durable conversation. See docs/agent.md."""

from .conversation import Conversation, Hooks, Refusal, SessionConversation
from .loop import Agent, Outcome
from .providers import choose_provider
from .providers.protocol import Provider, ProviderError
from .tools.tool import Workspace

__all__ = [
    "Agent",
    "Conversation",
    "Hooks",
    "Outcome",
    "Provider",
    "ProviderError",
    "Refusal",
    "SessionConversation",
    "Workspace",
    "choose_provider",
]
