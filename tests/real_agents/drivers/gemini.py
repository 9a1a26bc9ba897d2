"""Gemini CLI."""

from tests.agent.streams import Call
from tests.real_agents.driver import KEY, Driver


class Gemini(Driver):
    name = source = "gemini"
    package = "@google/gemini-cli"
    id_pattern = r'"session_id": "([^"]+)"'

    def configure(self, **more):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.save(".gemini/settings.json", settings | more)
        return {"GOOGLE_GEMINI_BASE_URL": self.server.url, "GEMINI_API_KEY": KEY}

    def arguments(self, prompt, resume, fork):
        session = ["--resume", resume] if resume else []
        if fork:
            session = ["--session-file", max(self.home.glob(f".gemini/tmp/*/chats/*-{resume[:8]}.jsonl"))]
        return ["-p", prompt, "-m", "gemini-2.5-pro", "-o", "json", "--skip-trust", "--yolo", *session]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def write(self, name, text):
        return Call("write_file", {"file_path": str(self.project / name), "content": text})

    def edit(self, name, old, new):
        texts = {"old_string": old, "new_string": new, "instruction": "Change the line."}
        return Call("replace", {"file_path": str(self.project / name), **texts})

    def compact(self, session, summary, prompt, reply):
        self.side_text = f"<state_snapshot>{summary}</state_snapshot>"
        self.configure(model={"compressionThreshold": 0.0001})
        self.prompt(prompt, reply, resume=session)
        self.configure()
