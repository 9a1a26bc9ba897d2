"""smith-setup: put the man pages and completions where man and the shells look."""

from __future__ import annotations

import os

from ..core.errors import SmithError
from .console import Console
from .flags import Arguments, Command, Flag
from .runner import run

COMMAND = Command(
    "smith-setup",
    "link the man pages and shell completions into place",
    ["[--prefix DIR] [--remove]"],
    [
        Flag("--prefix", "link them under DIR/share (default: ~/.local)", "DIR", default="~/.local"),
        Flag("--remove", "take the links away again"),
    ],
    operand="",
    uses_store=False,
)


def _shared_files() -> dict[str, str]:
    """By its name under share/, where the installer put each: pipx and uv keep them in a private environment."""
    from importlib.metadata import files

    shared = [file for file in files("smith-sessions") or () if "share" in file.parts]
    return {os.path.join(*f.parts[f.parts.index("share") :]): os.path.abspath(f.locate()) for f in shared}


def execute(arguments: Arguments, console: Console) -> None:
    prefix = os.path.abspath(os.path.expanduser(arguments.prefix))
    for name, source in _shared_files().items():
        target = os.path.join(prefix, name)
        if os.path.islink(target):
            os.remove(target)
        if arguments.remove or (os.path.exists(target) and os.path.samefile(source, target)):
            continue
        try:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.symlink(source, target)
        except OSError as error:
            console.report(SmithError(f"{target}: {error.strerror}"))
    if not arguments.remove and os.environ.get("SHELL", "").endswith("zsh"):
        console.say(f"for zsh, add before compinit: fpath+=({prefix}/share/zsh/site-functions)")


def main() -> None:
    run(COMMAND, execute)
