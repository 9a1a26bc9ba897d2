"""A loopback server that speaks the providers' three streaming APIs, and refuses what they would refuse."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.agent import rules, streams
from tests.agent.streams import Say

_APIS = {
    "/v1/messages": (rules.check_anthropic, "messages"),
    "/v1/chat/completions": (rules.check_chat, "chat"),
    "/v1/responses": (rules.check_responses, "responses"),
}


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
        self.closed = {}  # the Fail for each path that is not served
        self.paths = []
        self.summary = Say("the summary")
        self.asked, self.released = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, api):
        return f"http://127.0.0.1:{self.server_port}" + ("" if api == "anthropic" else "/v1")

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
        check, events = _APIS[self.path]
        server.paths.append(self.path)
        data = self.rfile.read(int(self.headers["content-length"]))
        body = json.loads(data)
        server.key = self.headers["x-api-key"] or self.headers["authorization"].removeprefix("Bearer ")
        if failure := server.closed.get(self.path):
            return self._fail(failure)
        try:
            check(body)
            self._check_length(len(data) // 4, anthropic)
        except rules.Refused as refusal:
            server.refusals.append(str(refusal))
            reply = Fail(400, str(refusal))
        else:
            (server.requests if "tools" in body else server.summaries).append(body)
            reply = server.summary if "tools" not in body else server.script.pop(0) if server.script else Say("ok")
        server.asked.set()
        if isinstance(reply, Fail):
            return self._fail(reply)
        usage = {"input": len(data) // 4 - 30, "output": 7, "cache_read": 20, "cache_write": 10}
        return self._stream(
            [*getattr(streams, events)(reply, len(server.requests), body["model"], usage)], reply.ending
        )

    def _fail(self, failure):
        self._json(failure.status, {"type": "error", "error": {"type": "error", "message": failure.message}})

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
            self.wfile.write(streams.encode(event))
        if ending == "garbage":
            self.wfile.write(b"event: message_delta\ndata: {not json\n\n")
        if ending == "hang":
            self.server.released.wait()
