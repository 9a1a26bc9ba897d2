"""Choosing a provider. Its SDK is loaded only then."""

from __future__ import annotations

import os
from urllib.parse import urlsplit

from ...core.errors import InputError
from .protocol import Provider

_HOW = "--model anthropic/NAME or --model openai/NAME (with --base-url URL for a compatible server)"


def choose_provider(model: str | None = None, base_url: str | None = None, mock: str | None = None) -> Provider:
    """Make the provider that --model, --base-url and --mock name. Nothing is sent yet."""
    if mock is not None:
        from .mock import MockProvider

        return MockProvider(mock)
    if not (model := (model or os.environ.get("SMITH_MODEL", "")).strip()):
        raise InputError(f"no model is set: use {_HOW}, or set SMITH_MODEL")
    provider, _, name = model.partition("/")
    if provider.lower() not in ("anthropic", "openai", "openai-chat", "openai-responses") or not name:
        raise InputError(f"{model!r} is not PROVIDER/MODEL: use {_HOW}")
    if base_url is not None and not _is_address(base_url):
        raise InputError("--base-url needs an http or https address, such as http://127.0.0.1:8080/v1")
    try:
        if provider.lower() == "anthropic":
            from .anthropic_messages import AnthropicProvider

            return AnthropicProvider(name, base_url)
        from .openai_provider import OpenAIProvider

        return OpenAIProvider(name, base_url, api=provider.lower().partition("-")[2])
    except ModuleNotFoundError as error:
        raise InputError(f"the {error.name} package is missing: pip install 'smith-sessions[agent]'") from None


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
