"""What a tool's module provides to the importer: a subclass of `Format`, which does no I/O of its own."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from ..changes.notes import note_of_texts, plain_checksum
from ..core.model import Block, Text
from .content import Prompt, injected
from .records import Record
from .steps import ORDINAL, Add, Describe, Rank, Step, Usage, label

Query = Callable[..., list[Record]]  # takes SQL and its parameters
HANDED_OVER = "smithOrigin"  # on each record that smith-resume wrote: the ref that it was handed over from
CHECKSUMS = "checksums"  # the part of a format's state that derives from unmasked text
_COMMAND = re.compile(r"!|/[\w:.-]+(?:\s|$)")


@dataclass(slots=True)
class Base:
    """The earlier file of a chain: a glob pattern for its name, and which of its first records are history."""

    pattern: str
    includes: Callable[[Record], bool]


@dataclass(slots=True)
class Identity:
    """`name` and `parent` are what session ids derive from; `source_id` is the id that the tool shows."""

    name: str
    source_id: str
    created: int
    cwd: str | None = None
    parent: str | None = None
    origin: str | None = None
    title: str | None = None
    unattended: bool = False  # its prompts come from a program, so they are not the user's
    base: Base | None = None
    handed_from: str | None = None  # the smith ref from which it was handed over


class Files:
    """The files around a transcript, named from its folder. Here there are none; the importer's subclass reads them."""

    path = ""  # the transcript's own

    def read(self, name: str) -> bytes:
        """The whole file, or nothing if it is absent."""
        return b""

    def keep(self, name: str) -> bytes:
        """Like `read`, and the file becomes a part of the stored source."""
        return self.read(name)

    def glob(self, pattern: str) -> list[str]:
        return []

    def modified_ms(self) -> int:
        """When the transcript was last written, for one whose records have no times."""
        return 0

    def checksum(self, text: str) -> str:
        """The importer's is keyed, so that no guess at a secret can be tested on it."""
        return plain_checksum(text)


class Format:
    """Maps one tool's records. `state` is plain JSON that lasts from one import to the next.

    A subclass has `recognises`, `identify` and `convert`. A record of the wrong shape may simply raise: it is
    reported as a bad line.
    """

    tool: ClassVar[str]
    shares_titles: ClassVar[bool] = False  # one file may hold the title of another
    loose_parents: ClassVar[bool] = False  # within a turn, file order holds and parents do not

    def __init__(self, identity: Identity, state: dict[str, Any], files: Files) -> None:
        self.identity = identity
        self.files = files
        self.state = state
        self.offered: dict[str, str] = {}  # titles for whichever session holds the record with that key
        self.is_copy = False  # the record in hand was copied from another session, where it counts
        self._title: Describe | None = None  # the latest, which tools write again and again
        self._labels: list[Step] = []  # of the record in hand

    @staticmethod
    def recognises(record: Record) -> bool:
        raise NotImplementedError

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        """Which session this is, from as few records as will do. None if the file holds no conversation."""
        raise NotImplementedError

    def convert(self, record: Record) -> Iterable[Step]:
        raise NotImplementedError

    def finish(self) -> Iterable[Step]:
        """What was held back for a later record, or comes from a side file. It ends every import."""
        return ()

    @staticmethod
    def side_files(identity: Identity, path: str) -> list[str]:
        """Glob patterns for the files that belong to the source, whether or not a record names them."""
        return []

    @classmethod
    def offers(cls, records: Iterable[Record]) -> dict[str, str]:
        """The titles that a file with no conversation holds for others, by the key of a record of theirs."""
        return {}

    @staticmethod
    def titles(records: Iterable[Record]) -> dict[str, str]:
        """The titles in the tool's index, by the name of their session."""
        return {}

    @staticmethod
    def versions(query: Query) -> dict[str, str]:
        """The id of each session in the tool's database, with a text that changes when its rows do."""
        raise NotImplementedError

    @staticmethod
    def rows(query: Query, id: str) -> Iterable[Record]:
        """One session in the tool's database, as the records of a transcript."""
        raise NotImplementedError

    def steps(self, record: Record) -> list[Step]:
        """What `convert` makes of the record, and the labels that follow from it."""
        made = list(self.convert(record))
        for step in made if self.is_copy or HANDED_OVER in record else ():
            if isinstance(step, Add | Usage):
                step.meta["inherited"] = True
        if "titled" not in self.state and not (self.is_copy and self.identity.parent):
            self._seek_title(made)
        if self._labels:
            made += self._labels
            self._labels = []
        return made

    def _seek_title(self, made: list[Step]) -> None:
        """The first prompt is the title. A command is that only if the model answers it, as it does a skill."""
        for step in made:
            if not isinstance(step, Add) or step.aside:
                continue
            if step.kind == "user":
                self.suggest_title(step.blocks)
            elif step.kind == "assistant" and "command" in self.state and step.meta.get("model") != "<synthetic>":
                self.state["titled"] = True

    def suggest_title(self, blocks: list[Block]) -> None:
        text = next((block.text for block in blocks if isinstance(block, Text) and block.text.strip()), None)
        if text and "titled" not in self.state:
            is_command = _COMMAND.match(text)
            self.state["command" if is_command else "titled"] = True
            self._labels.append(Describe(text, Rank.COMMAND if is_command else Rank.PROMPT))

    def entitle(self, title: object, rank: Rank = Rank.GENERATED) -> None:
        """Take a title that the tool gives, if it is one."""
        if isinstance(title, str) and title.strip() and (step := Describe(title, rank)) != self._title:
            self._labels.append(step)
            self._title = step

    def locate(self, folder: object = None, branch: object = None) -> None:
        """Note where the agent works now."""
        if folder and folder != self.state.get("folder"):
            self.state["folder"] = label(folder)
            self._labels.append(Describe(folder=label(folder)))
        if branch and branch != self.state.get("branch"):
            self.state["branch"] = label(branch)
            self._labels.append(Describe(branch=label(branch)))

    def task(self, key: str, blocks: list[Block]) -> Add:
        """What a parent asks of its subagent. It stands in for a first prompt."""
        self.suggest_title(blocks)
        return injected(key, blocks)

    def prompt(self, key: str, prompt: Prompt) -> list[Add]:
        """The entries of a message in the user's role. A subagent's comes from its parent."""
        if self.identity.parent and prompt.typed:
            return [*Prompt(prompt.added).entries(key + "/injected"), self.task(key, prompt.typed)]
        return prompt.entries(key)

    def whole_output(self, name: str, cut: str) -> str:
        """Large output from its side file, or if that is gone, what the transcript has of it."""
        return self.files.keep(name).decode("utf-8", "surrogateescape") or cut

    def change_note(self, call: str, path: str, before: str | None, after: str) -> Record:
        """The note on a change whose whole texts are known. `before` is None if the call created the file."""
        return note_of_texts(call, path, before, after, self.state.setdefault(CHECKSUMS, {}), self.files.checksum)

    def timed_key(self, record: Record, sort: str) -> str:
        """A key for a record with no lasting id: its time, its sort, and how many like it came just before."""
        when = str(record.get("timestamp"))[:40]
        if self.state.get("when") != when or len(self.state["alike"]) > 64:
            self.state["when"], self.state["alike"] = when, {}
        sort = sort[:80]
        count = self.state["alike"][sort] = self.state["alike"].get(sort, 0) + 1
        return f"{when} {sort}{ORDINAL}{count}"
