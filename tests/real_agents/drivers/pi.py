"""pi."""

from tests.agent.streams import Call
from tests.real_agents.driver import KEY, Driver, charged


class Pi(Driver):
    name = source = "pi"
    package = "@earendil-works/pi-coding-agent"
    id_pattern = r'"type":"session",.*?"id":"([^"]+)"'
    keeps_large_output = False  # it goes to a temporary file

    def configure(self, **more):
        provider = {"baseUrl": f"{self.server.url}/v1", "api": "openai-completions", "apiKey": KEY}
        self.save(".pi/agent/models.json", {"providers": {"scripted": {**provider, "models": [{"id": "model"}]}}})
        self.save(".pi/agent/settings.json", {"defaultProvider": "scripted", "defaultModel": "model", **more})
        return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def arguments(self, prompt, resume, fork):
        session = ["--fork" if fork else "--session", resume] if resume else []
        return ["--mode", "json", *session, "-p", prompt]

    def shell(self, command):
        return Call("bash", {"command": command})

    def write(self, name, text):
        return Call("write", {"path": name, "content": text})

    def edit(self, name, old, new):
        return Call("edit", {"path": name, "edits": [{"oldText": old, "newText": new}]})

    def compact(self, session, summary, prompt, reply):
        self.side_text = summary
        self.configure(compaction={"keepRecentTokens": 12})
        self.prompt(prompt, charged(reply, 120_000), resume=session)
