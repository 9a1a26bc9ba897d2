"""The import that runs by the clock, for whatever no hook brought in."""

import os
import plistlib
import shutil
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from ..core.errors import SmithError
from ..core.xdg import user_path
from .commands import Commands
from .entries import MARK, WholeFile

TIMER = "timer"
_MINUTES = 15
_PATIENCE_SECONDS = 30

_SERVICE = """\
# {mark}
[Unit]
Description=Import the sessions of coding agents into smith

[Service]
Type=oneshot
Nice=10
ExecStart=/bin/sh -c "{line}"
"""

_TIMER = f"""\
# {MARK}
[Unit]
Description=Keep smith's sessions current

[Timer]
OnActiveSec=1
OnUnitInactiveSec={_MINUTES}min

[Install]
WantedBy=timers.target
"""


class Timer(ABC):
    """`title` names the service manager, and `program` controls it."""

    title: str
    program: str

    def __init__(self, commands: Commands) -> None:
        self._import = commands.full_import

    @abstractmethod
    def entries(self) -> list[WholeFile]: ...

    @abstractmethod
    def is_running(self) -> bool:
        """Whether this manager is here, and serves the person."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    def is_written(self) -> bool:
        """Whether a file of an earlier run is there."""
        return any(entry.path.is_file() and MARK.encode() in entry.path.read_bytes() for entry in self.entries())

    def _control(self, *words: str) -> None:
        command = [self.program, *words]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise SmithError(f"{' '.join(command)}: no answer") from None
        if done.returncode:
            raise SmithError(f"{' '.join(command)}: {done.stderr.decode(errors='replace').strip() or 'it failed'}")

    def _succeeds(self, *words: str) -> bool:
        if shutil.which(self.program) is None:
            return False
        try:
            self._control(*words)
        except SmithError:
            return False
        return True


class Systemd(Timer):
    title, program = "systemd", "systemctl"
    _UNIT = "smith-import.timer"

    def entries(self) -> list[WholeFile]:
        timer = Path(user_path("config", "systemd", "user", self._UNIT))
        line = self._import.line.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}))
        service = _SERVICE.format(mark=MARK, line=line)
        return [WholeFile(TIMER, timer.with_suffix(".service"), service), WholeFile(TIMER, timer, _TIMER)]

    def is_running(self) -> bool:
        return self._succeeds("--user", "show-environment")

    def start(self) -> None:
        self._control("--user", "daemon-reload")
        self._control("--user", "enable", "--now", self._UNIT)

    def stop(self) -> None:
        self._control("--user", "disable", "--now", self._UNIT)


class Launchd(Timer):
    title, program = "launchd", "launchctl"
    _LABEL = "smith-import"
    _DOMAIN = f"gui/{os.getuid()}"

    def entries(self) -> list[WholeFile]:
        job = {
            "Comment": MARK,
            "Label": self._LABEL,
            "ProgramArguments": self._import.words,
            "EnvironmentVariables": self._import.variables,
            "RunAtLoad": True,
            "StartInterval": 60 * _MINUTES,
            "ProcessType": "Background",
        }
        return [WholeFile(TIMER, self._path(), plistlib.dumps(job).decode())]

    def is_running(self) -> bool:
        return self._succeeds("print", self._DOMAIN)

    def start(self) -> None:
        self.stop()  # a job that is loaded keeps its old paths
        self._control("bootstrap", self._DOMAIN, str(self._path()))

    def stop(self) -> None:
        if self._succeeds("print", job := f"{self._DOMAIN}/{self._LABEL}"):
            self._control("bootout", job)

    def _path(self) -> Path:
        return Path.home() / f"Library/LaunchAgents/{self._LABEL}.plist"


TIMERS: tuple[type[Timer], ...] = (Launchd, Systemd)


def cron_line(commands: Commands) -> str:
    return f"*/{_MINUTES} * * * * " + commands.full_import.line.replace("%", r"\%")
