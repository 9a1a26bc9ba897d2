"""A loopback server that speaks both providers' streaming APIs, and refuses what they would refuse."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.agent import rules


@dataclass
class Say:
    """A reply. Each call is a name and its arguments, which may be raw text."""

    text: str = ""
    calls: tuple = ()
    thinking: str = ""
    redacted: bool = False
    stop: str = ""
    ending: str = "whole"  # or: quiet (the stream just ends), reset (in mid-chunk), error, garbage, hang


@dataclass
class Fail:
    status: int
    message: str


class Server(ThreadingHTTPServer):
    """Answers from `script`, then with "ok". A request without tools is taken for a compaction's."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.refusals, self.summaries = [], [], [], []
        self.window = None  # in tokens of 4 bytes
        self.facts = None
        self.summary = Say("the summary")
        self.asked, self.released = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, api):
        return f"http://127.0.0.1:{self.server_port}" + ("/v1" if api == "openai" else "")

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    @property
    def last(self):
        return json.dumps(self.requests[-1], ensure_ascii=False)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._json(200 if self.server.facts else 404, self.server.facts or {})

    def do_POST(self):
        server, anthropic = self.server, self.path == "/v1/messages"
        data = self.rfile.read(int(self.headers["content-length"]))
        body = json.loads(data)
        server.key = self.headers["x-api-key"] or self.headers["authorization"].removeprefix("Bearer ")
        try:
            (rules.check_anthropic if anthropic else rules.check_openai)(body)
            self._check_length(len(data) // 4, anthropic)
        except rules.Refused as refusal:
            server.refusals.append(str(refusal))
            reply = Fail(400, str(refusal))
        else:
            (server.requests if "tools" in body else server.summaries).append(body)
            reply = server.summary if "tools" not in body else server.script.pop(0) if server.script else Say("ok")
        server.asked.set()
        if isinstance(reply, Fail):
            self._json(reply.status, {"type": "error", "error": {"type": "error", "message": reply.message}})
        else:
            events = _anthropic_events if anthropic else _openai_events
            self._stream([*events(reply, len(server.requests), len(data) // 4)], reply.ending)

    def _check_length(self, tokens, anthropic):
        window = self.server.window or tokens
        reason = f"This model's maximum context length is {window} tokens."
        rules.require(
            tokens <= window, f"prompt is too long: {tokens} tokens > {window} maximum" if anthropic else reason
        )

    def _json(self, status, value):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def _stream(self, events, ending):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        if ending == "reset":
            self.send_header("content-length", "1000000")
        self.end_headers()
        if ending != "whole":
            events = events[:-3]
        if ending == "error":
            events.append({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {event if event == '[DONE]' else json.dumps(event)}\n\n".encode())
        if ending == "garbage":
            self.wfile.write(b"event: message_delta\ndata: {not json\n\n")
        if ending == "hang":
            self.server.released.wait()


def _halves(value):
    text = value if isinstance(value, str) else json.dumps(value)
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


def _anthropic_events(say, serial, tokens):
    usage = {"input_tokens": tokens - 30, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 10}
    yield {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}}
    blocks = [({"type": "redacted_thinking", "data": rules.REDACTED}, [])] if say.redacted else []
    if say.thinking:
        deltas = [{"type": "thinking_delta", "thinking": half} for half in _halves(say.thinking)]
        deltas.append({"type": "signature_delta", "signature": rules.signature(say.thinking)})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if say.text:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": h} for h in _halves(say.text)]))
    for index, (name, arguments) in enumerate(say.calls):
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(arguments)]
        blocks.append(({"type": "tool_use", "id": f"toolu_{serial}_{index}", "name": name, "input": {}}, deltas))
    for index, (start, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    reason = {"length": "max_tokens", "refusal": "refusal", "": "tool_use" if say.calls else "end_turn"}[say.stop]
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}}
    yield {"type": "message_stop"}


def _openai_events(say, serial, tokens):
    deltas = [{"role": "assistant"}, *({"reasoning_content": half} for half in _halves(say.thinking))]
    deltas += [{"content": half} for half in _halves(say.text)]
    for index, (name, arguments) in enumerate(say.calls):
        deltas.append({"tool_calls": [{"index": index, "id": f"call_{serial}_{index}", "function": {"name": name}}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": half}}]} for half in _halves(arguments)]
    yield from ({"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas)
    reason = {"length": "length", "refusal": "content_filter", "": "tool_calls" if say.calls else "stop"}[say.stop]
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
    details = {"cached_tokens": 20, "cache_write_tokens": 10}
    yield {"choices": [], "usage": {"prompt_tokens": tokens, "completion_tokens": 7, "prompt_tokens_details": details}}
    yield "[DONE]"
