"""Factory Droid."""

from tests.agent.streams import Call
from tests.real_agents.driver import KEY, Driver


class Droid(Driver):
    name = source = package = "droid"
    id_pattern = r'"session_id":"([^"]+)"'
    resumes = False  # it asks Factory's service for the session

    def configure(self):
        provider = {"baseUrl": f"{self.server.url}/v1", "apiKey": KEY, "provider": "generic-chat-completion-api"}
        settings = {"customModels": [{"model": "model", **provider}], "cloudSessionSync": False}
        self.save(".factory/settings.json", settings)
        return {"FACTORY_AIRGAP_ENABLED": "1", "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"}

    def arguments(self, prompt, resume, fork):
        session = ["--fork" if fork else "--session-id", resume] if resume else []
        return ["exec", "--skip-permissions-unsafe", "-m", "custom:model", "-o", "json", *session, prompt]

    def shell(self, command):
        return Call("Execute", {"command": command})

    def write(self, name, text):
        return Call("Create", {"file_path": str(self.project / name), "content": text})

    def edit(self, name, old, new):
        return Call("Edit", {"file_path": str(self.project / name), "old_str": old, "new_str": new})

    def delegate(self, task):
        return [Call("Task", {"description": "Help", "prompt": task, "subagent_type": "worker", "await": True})]
