"""smith-setup: put the man pages and completions where they are looked for, or connect smith to the agents."""

import os
from importlib.metadata import files

from ..core.errors import InputError, SmithError
from ..setup.agents import AGENTS
from ..setup.timers import TIMER
from . import setup_agents
from .console import Console
from .flags import Arguments, Command, Flag
from .runner import run

COMMAND = Command(
    "smith-setup",
    "link the man pages and completions into place, or set up the agents",
    ["[--prefix DIR] [--dry-run] [--remove]", "--agents [OPTION...]"],
    [
        Flag("--prefix", "link the man pages and completions under DIR/share (default: ~/.local)", "DIR"),
        Flag("--agents", "give each installed agent a hook, the MCP server and a skill, and add a timer"),
        Flag(
            "--only",
            "only these, separated by commas: agents such as claude,codex, and timer",
            "NAME",
            choices=[*(agent.name for agent in AGENTS), TIMER],
            commas=True,
        ),
        Flag("--all-projects", "let the MCP server show every project's sessions, not only the current one's"),
        Flag("--dry-run", "show the changes, and make none"),
        Flag("--remove", "undo it all, or only what --agents or --prefix names"),
    ],
    operand="",
)


def _shared_files() -> dict[str, str]:
    """By its name under share/, where the installer put each: pipx and uv keep them in a private environment."""
    shared = [file for file in files("smith-sessions") or () if "share" in file.parts]
    return {os.path.join(*f.parts[f.parts.index("share") :]): os.path.abspath(f.locate()) for f in shared}


def _link(arguments: Arguments, console: Console) -> None:
    prefix = os.path.abspath(os.path.expanduser("~/.local" if arguments.prefix is None else arguments.prefix))
    for name, source in _shared_files().items():
        target = os.path.join(prefix, name)
        is_link = os.path.islink(target)
        is_in_place = os.path.exists(target) and os.path.samefile(source, target)
        is_done = not is_link if arguments.remove else is_in_place
        if is_done:
            continue
        if arguments.dry_run:
            console.line(f"remove {target}" if arguments.remove else f"link {target} to {source}")
            continue
        try:
            if is_link:
                os.remove(target)
            if not arguments.remove:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                os.symlink(source, target)
        except OSError as error:
            console.report(SmithError(f"{target}: {error.strerror}"))
    if not arguments.remove and os.environ.get("SHELL", "").endswith("zsh"):
        console.say(f"for zsh, add before compinit: fpath+=({prefix}/share/zsh/site-functions)")


def execute(arguments: Arguments, console: Console) -> None:
    if arguments.operands:
        raise InputError(f"unexpected argument {arguments.operands[0]!r} (see smith-setup --help)")
    if arguments.agents and arguments.prefix is not None:
        raise InputError("--prefix is for the man pages and completions, not for --agents")
    if not arguments.agents and (arguments.only or arguments.all_projects or arguments.dir):
        raise InputError("--only, --all-projects and --dir need --agents")
    if not arguments.agents:
        _link(arguments, console)
    if arguments.agents or (arguments.remove and arguments.prefix is None):
        setup_agents.execute(arguments, console)


def main() -> None:
    run(COMMAND, execute)
