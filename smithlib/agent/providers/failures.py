"""What both SDKs share: finding a key, and turning any failure into a line that a user can act on."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from ...core.errors import InputError
from .protocol import ContextOverflow, NotServed, ProviderError, Rejected

RETRIES = 4
NO_KEY = "none"  # the SDKs insist on a key; a local server ignores it
LOOKUP: dict[str, Any] = {"max_retries": 0, "timeout": 10}  # for a request whose answer can be guessed
_MESSAGE_CHARACTERS = 2000
_PROXIES = "HTTP_PROXY, HTTPS_PROXY and ALL_PROXY"
_OVERFLOW = re.compile(
    r"prompt is too long|request_too_large|too many tokens|context[ _](?:length|size|window|limit)", re.IGNORECASE
)
# The limit, as Anthropic, OpenAI and vLLM, and llama.cpp state it.
_WINDOW = re.compile(r"(?:tokens > |maximum context length is |'n_ctx': )(\d{3,9})")
_OTHER_API = re.compile(r"v1/responses|responses (?:api|endpoint)", re.IGNORECASE)


class StreamError(Exception):
    """A failure that a server reports inside a stream, and the SDK lets through. Its argument is the body."""


def environment_key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has")
    return key or None


def missing_key(variable: str) -> InputError:
    return InputError(f"no key is set: export {variable}, or use --base-url for a server that needs none")


def incomplete_stream(server: str) -> ProviderError:
    return ProviderError(f"the stream from {server} ended before the reply was complete")


@contextmanager
def translate_setup_errors(url_variable: str) -> Iterator[None]:
    """Explain why an SDK's client cannot be made, without quoting a URL, which may hold a password."""
    try:
        yield
    except httpx2.InvalidURL:
        raise InputError(f"an address is malformed: check --base-url, {url_variable}, {_PROXIES}") from None
    except OSError as error:
        raise InputError(f"the certificates cannot be loaded; check SSL_CERT_FILE: {error.strerror}") from None
    except (ValueError, ImportError):
        raise InputError(f"the proxy cannot be used: check {_PROXIES}; socks5 needs the socksio package") from None


@contextmanager
def translate_errors(sdk: Any, server: str, key_variable: str) -> Iterator[None]:
    """Turn the failure of a request into a ProviderError. The two SDKs name their exceptions alike."""
    try:
        yield
    except sdk.APIConnectionError as error:
        raise ProviderError(f"the connection to {server} failed: {error.__cause__ or error}") from None
    except sdk.APIError as error:
        raise _refusal(getattr(error, "status_code", 200), error.body or error.message, server, key_variable) from None
    except StreamError as error:
        raise _refusal(200, error.args[0], server, key_variable) from None
    except httpx2.HTTPError:
        raise incomplete_stream(server) from None
    except (ValueError, LookupError, AttributeError, TypeError) as error:  # the SDKs do not validate what they get
        raise ProviderError(f"{server} sent a malformed reply: {error}") from None


def _refusal(status: int, body: Any, server: str, key_variable: str) -> ProviderError:
    detail = _message(body)
    if status in (401, 403):
        return ProviderError(f"{server} refused the key ({status}); check {key_variable}: {detail}")
    if status == 429:
        return ProviderError(f"{server} limits the rate of requests (429); resume later: {detail}")
    if status == 413 or _OVERFLOW.search(str(body)):
        window = _WINDOW.search(str(body))
        return ContextOverflow(f"the context is too long for the model: {detail}", int(window[1]) if window else None)
    if status == 400 and _OTHER_API.search(detail):
        return NotServed(f"{server} does not serve the model through this API (400): {detail}")
    if status in (400, 422) or "image" in detail:  # llama.cpp answers an image with a 500
        return Rejected(f"{server} rejected the request ({status}): {detail}")
    if status == 404:
        return NotServed(f"{server} does not know the model or the path (404); check --model and --base-url: {detail}")
    return ProviderError(f"{server} failed{'' if status == 200 else f' ({status})'}: {detail}")


def _message(body: Any) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body).split())[:_MESSAGE_CHARACTERS]
