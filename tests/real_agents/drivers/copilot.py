"""GitHub Copilot CLI."""

from tests.agent.streams import Call
from tests.real_agents.driver import Driver


class Copilot(Driver):
    name = source = "copilot"
    package = "@github/copilot"
    id_pattern = r'"sessionId":"([^"]+)"'
    keeps_large_output = False  # it goes to a temporary file
    forks = False

    def configure(self):
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{self.server.url}/v1",
            "COPILOT_MODEL": "model",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def arguments(self, prompt, resume, fork):
        session = [f"--resume={resume}"] if resume else []
        return ["--allow-all", "--output-format", "json", *session, "-p", prompt]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def write(self, name, text):
        return Call("create", {"path": str(self.project / name), "file_text": text})

    def edit(self, name, old, new):
        return Call("edit", {"path": str(self.project / name), "old_str": old, "new_str": new})

    def delegate(self, task):
        agent = {"agent_type": "general-purpose", "name": "helper", "mode": "sync"}
        return [Call("task", {"description": "Help", "prompt": task, **agent})]

    def compact(self, session, summary, prompt, reply):
        self.prompt("/compact", summary, resume=session)
        self.prompt(prompt, reply, resume=session)
