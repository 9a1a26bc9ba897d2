"""smith-setup --agents: choose the agents and the timer, edit their files, and say what was done."""

from collections.abc import Callable, Sequence
from difflib import unified_diff

from ..core.errors import NotFoundError, Notice, SmithError
from ..render.safe import harmless
from ..setup.agents import AGENTS, Agent, has_mcp_sdk
from ..setup.commands import Commands
from ..setup.editor import Change, Editor
from ..setup.entries import Entry
from ..setup.ledger import Ledger
from ..setup.timers import TIMER, TIMERS, cron_line
from .console import Console
from .flags import Arguments
from .inputs import open_store


class _Setup:
    def __init__(self, arguments: Arguments, console: Console) -> None:
        self._console = console
        self._only: list[str] = arguments.only
        self._dry_run: bool = arguments.dry_run
        self._commands = Commands(open_store(arguments, console).catalog.folders, arguments.all_projects)
        self._ledger = Ledger()
        self._editor = Editor(self._ledger, self._dry_run, console.report)
        self._agents = [kind(self._commands) for kind in AGENTS if self._is_chosen(kind.name)]
        self._timers = [kind(self._commands) for kind in TIMERS if self._is_chosen(TIMER)]

    def add(self) -> None:
        agents = [agent for agent in self._agents if agent.is_installed()]
        if self._only and (missing := [agent.title for agent in self._agents if agent not in agents]):
            raise NotFoundError(f"not installed: {', '.join(missing)}")
        if not (agents or self._only):
            self._console.say(f"no agent is installed; it looked for {', '.join(kind.title for kind in AGENTS)}")
            return
        if not self._dry_run:
            self._ledger.make_folder(self._commands.store)  # a server refuses a store that is not there
        for agent in agents:
            self._add_agent(agent)
        if agents and not has_mcp_sdk():
            self._say("no MCP server was set up: run pip install 'smith-sessions[mcp]', and then this again")
        if self._timers:
            self._add_timer()

    def remove(self, is_expected: bool) -> None:
        changes = []
        for agent in self._agents:
            changes += self._apply(agent.title, agent.entries(), remove=True)
        for timer in self._timers:
            if not self._dry_run and timer.is_written() and timer.is_running():
                self._attempt(timer.stop)
            changes += self._apply(timer.title, timer.entries(), remove=True)
        if is_expected and not changes and not self._editor.problems:
            self._say("there was nothing of smith's to take out")

    def close(self, keep_store: bool) -> None:
        if not self._dry_run:
            self._ledger.close(kept=self._commands.store if keep_store else None)

    def _is_chosen(self, name: str) -> bool:
        return not self._only or name in self._only

    def _add_agent(self, agent: Agent) -> None:
        self._add(agent.title, agent.entries())
        if agent.advice:
            self._say(f"{agent.title}: {agent.advice}")

    def _add_timer(self) -> None:
        if timer := next((timer for timer in self._timers if timer.is_running()), None):
            is_in_place = self._add(timer.title, timer.entries())
            if not is_in_place or self._dry_run or self._attempt(timer.start):
                return
        self._say("no timer was started; run smith-import now, and add this line with crontab -e:")
        self._console.line(cron_line(self._commands))

    def _add(self, title: str, entries: Sequence[Entry]) -> bool:
        """Whether all the entries are now in place."""
        problems = self._editor.problems
        changes = self._apply(title, entries, remove=False)
        is_whole = self._editor.problems == problems
        if is_whole and not changes:
            self._console.line(f"{title}: up to date")
        return is_whole

    def _apply(self, title: str, entries: Sequence[Entry], remove: bool) -> list[Change]:
        changes = self._editor.apply(entries, remove)
        for change in changes:
            what = f"{' and '.join(change.titles)} {'out of' if remove else 'in'} {change.path}"
            self._console.line(harmless(f"{title}: {what}"))
            if self._dry_run:
                self._console.line(harmless(_diff(change)))
        return changes

    def _attempt(self, action: Callable[[], None]) -> bool:
        try:
            action()
        except SmithError as error:
            self._console.report(error)
            return False
        return True

    def _say(self, message: str) -> None:
        self._console.report(Notice(message))


def _diff(change: Change) -> str:
    """It has no lines of context, since settings often hold keys."""
    old_name, new_name = ["/dev/null" if text is None else str(change.path) for text in (change.before, change.after)]
    before, after = (change.before or "").splitlines(), (change.after or "").splitlines()
    return "\n".join(unified_diff(before, after, old_name, new_name, n=0, lineterm="")) + "\n"


def execute(arguments: Arguments, console: Console) -> None:
    setup = _Setup(arguments, console)
    try:
        if arguments.remove:
            setup.remove(is_expected=arguments.agents)
        else:
            setup.add()
    finally:
        setup.close(keep_store=not arguments.remove or bool(arguments.only))
