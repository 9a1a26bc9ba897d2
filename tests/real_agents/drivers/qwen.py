"""Qwen Code."""

from tests.agent.streams import Call
from tests.real_agents.driver import KEY, Driver


class Qwen(Driver):
    name = source = "qwen"
    package = "@qwen-code/qwen-code"
    id_pattern = r'"session_id":"([^"]+)"'

    def configure(self):
        settings = {"general": {"enableAutoUpdate": False}, "privacy": {"usageStatisticsEnabled": False}}
        memory = {"enableManagedAutoMemory": False, "enableManagedAutoDream": False, "enableAutoSkill": False}
        self.save(".qwen/settings.json", {**settings, "memory": memory})
        provider = {"OPENAI_BASE_URL": f"{self.server.url}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "model"}
        return {**provider, "QWEN_CODE_MODELS_DEV": "off"}

    def arguments(self, prompt, resume, fork):
        session = ["--resume", resume, *["--fork-session"] * fork] if resume else []
        return ["--auth-type", "openai", "--yolo", "-o", "json", *session, "-p", prompt]

    def shell(self, command):
        return Call("run_shell_command", {"command": command, "is_background": False})

    def write(self, name, text):
        return Call("write_file", {"file_path": str(self.project / name), "content": text})

    def edit(self, name, old, new):
        return Call("edit", {"file_path": str(self.project / name), "old_string": old, "new_string": new})

    def reads(self, name):
        return [Call("read_file", {"file_path": str(self.project / name)})]

    def delegate(self, task):
        given = {"description": "Help", "prompt": task, "subagent_type": "general-purpose", "run_in_background": False}
        return [
            Call("tool_search", {"query": "select:agent"}),
            Call("tool_call", {"name": "agent", "arguments": given}),
        ]

    def compact(self, session, summary, prompt, reply):
        self.prompt("/compress", f"<state_snapshot>{summary}</state_snapshot>", resume=session)
        self.prompt(prompt, reply, resume=session)
