"""OpenAI and the servers that copy it, through OpenAI's SDK, in whichever of its two APIs the model needs."""

from __future__ import annotations

import os
from typing import Any

import openai

from . import failures, openai_chat, openai_responses
from .protocol import NotServed, OnPiece, Reply, Request

_KEY = "OPENAI_API_KEY"
_HOST = "api.openai.com"
_WINDOW = 128_000
_APIS = {"chat": openai_chat, "responses": openai_responses}


class OpenAIProvider:
    """`api` is "chat" or "responses". Without it, the server's likelier API is tried first, and then the other."""

    name = "openai"

    def __init__(self, model: str, base_url: str | None, api: str = "") -> None:
        self.model = model
        base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
        key = failures.environment_key(_KEY)
        if not (key or base_url):
            raise failures.missing_key(_KEY)
        with failures.translate_setup_errors("OPENAI_BASE_URL"):
            self._client = openai.OpenAI(
                api_key=key or failures.NO_KEY, base_url=base_url, max_retries=failures.RETRIES
            )
        self._server = self._client.base_url.netloc.decode()
        # OpenAI's newest models take tools only through Responses, which many other servers lack or half support.
        self.apis = [api] if api else ["responses", "chat"] if self._server == _HOST else ["chat", "responses"]

    def window(self) -> int:
        """Look the window up in the list of models, where vLLM, llama.cpp and OpenRouter give it. OpenAI does not."""
        if self._server == _HOST:
            return _WINDOW
        try:
            listing = self._client.with_options(**failures.LOOKUP).models.list().data
            models: list[Any] = [model.to_dict(warnings=False) for model in listing]
            facts = next(model for model in models if model["id"] == self.model or len(models) == 1)
            return int(facts.get("max_model_len") or facts.get("context_length") or facts["meta"]["n_ctx"])
        except (openai.APIError, StopIteration, LookupError, AttributeError, TypeError, ValueError):
            return _WINDOW

    def reply(self, request: Request, on_piece: OnPiece) -> Reply:
        apis, refusals = self.apis, []
        for api in apis:
            try:
                reply = self._reply(api, request, on_piece)
            except NotServed as error:
                refusals.append(error)
                continue
            if api != apis[0]:
                self.apis = apis[::-1]
            return reply
        raise refusals[0]

    def _reply(self, api: str, request: Request, on_piece: OnPiece) -> Reply:
        endpoint: Any = self._client.responses if api == "responses" else self._client.chat.completions
        with (
            failures.translate_errors(openai, self._server, _KEY),
            endpoint.create(model=self.model, **_APIS[api].request_body(request), stream=True) as events,
        ):
            reply: Reply | None = _APIS[api].collect((event.to_dict(warnings=False) for event in events), on_piece)
        if reply is None:
            raise failures.incomplete_stream(self._server)
        return reply
