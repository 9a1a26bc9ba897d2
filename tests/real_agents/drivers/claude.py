"""Claude Code."""

from tests.agent.streams import Call
from tests.real_agents.driver import KEY, Driver


class Claude(Driver):
    name = source = "claude"
    package = "@anthropic-ai/claude-code"
    id_pattern = r'"session_id":"([^"]+)"'
    allowed_tools = "Bash"

    def configure(self):
        return {
            "ANTHROPIC_BASE_URL": self.server.url,
            "ANTHROPIC_AUTH_TOKEN": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def arguments(self, prompt, resume, fork):
        session = ["--resume", resume] if resume else []
        permissions = ["--permission-mode", "acceptEdits", "--allowedTools", self.allowed_tools]
        return ["-p", prompt, "--output-format", "json", *session, *["--fork-session"] * fork, *permissions]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def write(self, name, text):
        return Call("Write", {"file_path": str(self.project / name), "content": text})

    def edit(self, name, old, new):
        return Call("Edit", {"file_path": str(self.project / name), "old_string": old, "new_string": new})

    def compact(self, session, summary, prompt, reply):
        self.prompt("/compact", f"<summary>{summary}</summary>", resume=session)
        self.prompt(prompt, reply, resume=session)
