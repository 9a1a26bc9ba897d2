"""A loopback model that follows a script, in the Messages, Responses, Chat Completions and Gemini APIs."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.agent import streams
from tests.agent.streams import Say
from tests.real_agents.requests import Request

_PATHS = {
    "messages": r"/messages$",
    "responses": r"/responses$",
    "chat": r"/chat/completions$",
    "gemini": r"/models/(?P<model>[^:]+):(?:streamG|g)enerateContent$",
}


class Server(ThreadingHTTPServer):
    """Keeps every request with its reply. Each is charged other counts of tokens, so that a sum shows any slip."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._lock = threading.Lock()
        self.load([], lambda _: None)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def load(self, replies, side_reply):
        """Set the next replies. Each is a Say, its text, its one Call, or a function from the Request to one."""
        self.script, self.unscripted, self._side_reply = list(replies), [], side_reply

    @property
    def conversation(self):
        """The requests that the script answered."""
        return [request for request in self.requests if not request.is_side]

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            serial = len(self.requests)
            request.usage = {"input": 1000 + serial, "output": 10 + serial, "cache_read": 100 + serial}
            request.usage["cache_write"] = 50 + serial if request.api == "messages" else 0
            side_reply = self._side_reply(request)
            request.is_side = side_reply is not None
            request.reply = side_reply or self._next_reply(request)
        return list(getattr(streams, request.api)(request.reply, serial, request.model, request.usage))

    def _next_reply(self, request):
        if not self.script:
            self.unscripted.append(request)
            return Say("The script has ended.")
        reply = self.script.pop(0)
        reply = reply(request) if callable(reply) else reply
        return Say(reply) if isinstance(reply, str) else reply if isinstance(reply, Say) else Say(calls=[reply])


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(404, "application/json", b"{}")

    def do_POST(self):
        data, path = self.rfile.read(int(self.headers["content-length"])), self.path.partition("?")[0]
        for api, pattern in _PATHS.items():
            if match := re.search(pattern, path):
                body = json.loads(data)
                events = self.server.answer(Request(api, body.get("model") or match["model"], body))
                if path.endswith(":generateContent"):
                    return self._send(200, "application/json", json.dumps(events[0]).encode())
                return self._send(200, "text/event-stream", b"".join(map(streams.encode, events)))
        return self.do_GET()

    def _send(self, status, type, data):
        self.send_response(status)
        self.send_header("content-type", type)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
