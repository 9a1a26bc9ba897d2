"""Codex, whose default model calls its tools from JavaScript."""

import json

from tests.agent.streams import Call
from tests.real_agents.driver import KEY, Driver

_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
sandbox_mode = "workspace-write"

[analytics]
enabled = false

[otel]
metrics_exporter = "none"

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
"""


class Codex(Driver):
    name = source = "codex"
    package = "@openai/codex"
    id_pattern = r'"thread_id":"([^"]+)"'
    keeps_large_output = False  # it keeps the first and last 32 KiB

    def configure(self):
        self.save(".codex/config.toml", _CONFIG.format(url=self.server.url))
        return {"SCRIPTED_KEY": KEY}

    def arguments(self, prompt, resume, fork):
        session = ["fork" if fork else "resume", resume] if resume else []
        return ["exec", "--json", *session, prompt]

    def script(self, tool, argument):
        return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))", freeform=True)

    def shell(self, command):
        return self.script("exec_command", {"cmd": command})

    def write(self, name, text):
        return self._patch(f"*** Add File: {name}", *(f"+{line}" for line in text.splitlines()))

    def edit(self, name, old, new):
        return self._patch(f"*** Update File: {name}", "@@", f"-{old}", f"+{new}")

    def _patch(self, *lines):
        return self.script("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))

    def compact(self, session, summary, prompt, reply):
        limit = ["-c", "model_auto_compact_token_limit=1000"]
        self.play([self.name, *limit, *self.arguments(prompt, session, False)], summary, reply)
