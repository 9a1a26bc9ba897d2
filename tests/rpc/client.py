"""A client of a real `smith-run --rpc`."""

import itertools
import json
import subprocess


class RpcFailure(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.code, self.message, self.data = error["code"], error["message"], error.get("data")


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def lines(*messages):
    return b"".join(json.dumps(message).encode() + b"\n" for message in messages)


class Client:
    def __init__(self, *flags, cwd, limits=":"):
        argv = ["bash", "-c", f'{limits}; exec smith-run --rpc "$@"', "bash", *map(str, flags)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(argv, cwd=cwd, **pipes)
        self.notifications, self._answers, self._ids = [], {}, itertools.count(1)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def read(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return json.loads(line)

    def start(self, method, **params):
        self.write(lines(request(id := next(self._ids), method, **params)))
        return id

    def result(self, id):
        while id not in self._answers:
            self._take()
        answer = self._answers.pop(id)
        if "error" in answer:
            raise RpcFailure(answer["error"])
        return answer["result"]

    def call(self, method, **params):
        return self.result(self.start(method, **params))

    def code(self, method, **params):
        """The error that the call must end in."""
        try:
            result = self.call(method, **params)
        except RpcFailure as failure:
            return failure.code
        raise AssertionError(f"{method} gave {result}")

    def create(self, **params):
        return self.call("session.create", **params)["session"]

    def append(self, session, text, **params):
        return self.call("session.append", session=session, kind="user", blocks=text, **params)["ref"]

    def notified(self, method):
        return [message["params"] for message in self.notifications if message["method"] == method]

    def wait_for(self, method, count=1):
        while len(self.notified(method)) < count:
            self._take()
        return self.notified(method)[count - 1]

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(60) == 0, self.process.stderr.read()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _take(self):
        message = self.read()
        if "method" in message:
            self.notifications.append(message)
        else:
            self._answers[message["id"]] = message
