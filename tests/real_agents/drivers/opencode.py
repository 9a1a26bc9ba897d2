"""opencode."""

from tests.agent.streams import Call
from tests.real_agents.driver import KEY, Driver, charged

_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "SHARE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")


class Opencode(Driver):
    name = source = "opencode"
    package = "opencode-ai"
    id_pattern = r'"sessionID":"([^"]+)"'

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.server.url}/v1", "apiKey": KEY},
            "models": {"model": {"limit": {"context": 100_000, "output": 4000}}},
        }
        self.save(".config/opencode/opencode.json", {"provider": {"scripted": provider}, "model": "scripted/model"})
        return {f"OPENCODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF}

    def arguments(self, prompt, resume, fork):
        session = ["--session", resume] if resume else []
        return ["run", "--format", "json", "-m", "scripted/model", *session, *["--fork"] * fork, *prompt.split(" ")]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def write(self, name, text):
        return Call("write", {"filePath": str(self.project / name), "content": text})

    def edit(self, name, old, new):
        return Call("edit", {"filePath": str(self.project / name), "oldString": old, "newString": new})

    def delegate(self, task):
        return [Call("task", {"description": "Help", "prompt": task, "subagent_type": "general"})]

    def compact(self, session, summary, prompt, reply):
        self.side_text = summary
        self.prompt(prompt, charged(reply, 99_000), "Going on after the summary.", resume=session)


class Opencode2(Opencode):
    name = "opencode2"
    package = "@opencode/cli"

    def arguments(self, prompt, resume, fork):
        command, *rest = super().arguments(prompt, resume, fork)
        return [command, "--standalone", "--auto", *rest]

    def compact(self, session, summary, prompt, reply):
        self.prompt(prompt, charged(self.shell("true"), 99_000), f"## Objective\n{summary}", reply, resume=session)

    def delegate(self, task):
        return [Call("subagent", {"description": "Help", "prompt": task, "agent": "general"})]

    def shell(self, command):
        return Call("shell", {"command": command})

    def write(self, name, text):
        return Call("write", {"path": str(self.project / name), "content": text})

    def edit(self, name, old, new):
        return Call("edit", {"path": str(self.project / name), "oldString": old, "newString": new})
