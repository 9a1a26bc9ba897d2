"""Claude Code's transcripts: a tree of records, of which most are bookkeeping."""

from collections.abc import Iterable
from typing import Any

from ...core.model import Block, Text, ToolCall
from .. import content, plans
from ..base import Files, Format, Identity
from ..records import Record
from ..steps import MALFORMED, ROOT, Add, Alias, Rank, Step, label
from . import context, messages, surroundings
from .copies import Copies
from .queue import Made, Queue
from .results import Results
from .usage import ReplyUsage, model_calls

_BOOKKEEPING = frozenset(
    "progress last-prompt file-history-snapshot file-history-delta permission-mode mode agent-name agent-color "  # noqa: SIM905
    "agent-setting bridge-session api-request api-request-route api-request-shape api-request-blob atis-latch "
    "tools-used call-started cost-state attribution-snapshot content-replacement worktree-state".split()
)
_QUIET_NOTICES = ("turn_duration", "stop_hook_summary", "compact_boundary", "bridge_status")
_TITLES = ("summary", "ai-title", "custom-title")
_PLAN = "Implement the following plan:"
_SIDE_QUESTION = "<system-reminder>This is a side question"


class Claude(Format):
    tool = "claude"
    loose_parents = shares_titles = True
    identify = staticmethod(surroundings.identify)
    side_files = staticmethod(surroundings.side_files)

    def __init__(self, identity: Identity, state: dict[str, Any], files: Files) -> None:
        super().__init__(identity, state, files)
        self._queue = Queue(state)
        self._usage = ReplyUsage(state)
        self._results = Results(self)
        self._copies = Copies(identity, state, files)

    @staticmethod
    def recognises(record: Record) -> bool:
        sort = record.get("type")
        return isinstance(sort, str) and (
            "parentUuid" in record or "sessionId" in record or sort in _BOOKKEEPING or "leafUuid" in record
        )

    @classmethod
    def offers(cls, records: Iterable[Record]) -> dict[str, str]:
        pairs = ((label(record.get("leafUuid")), label(record.get("summary"))) for record in records)
        return {leaf: title for leaf, title in pairs if leaf and title}

    @classmethod
    def classify(cls, record: Record) -> tuple[str, dict[str, Any]]:
        """The kind and meta of a record that has to stay one entry, as it does in the Claude Agent SDK's store."""
        try:
            made = cls(Identity("", "", 0), {}, Files())._entries(record, record["type"], "")
        except MALFORMED:
            made = []
        if any(entry.kind == "tool" for entry in made):
            return "tool", {}
        return (made[-1].kind, made[-1].meta) if made else ("event", {})

    def convert(self, record: Record) -> Iterable[Step]:
        sort, uuid = record.get("type"), label(record.get("uuid"))
        if sort in _TITLES:
            self.entitle(record.get("customTitle"), Rank.CUSTOM)
            self.entitle(record.get("aiTitle"))
            self.offered.update(self.offers([record]))
            return ()
        if sort in _BOOKKEEPING:
            return [Alias(uuid, _parent(record))] if uuid else ()
        key = uuid or self.timed_key(record, str(sort))
        if sort == "queue-operation":
            self._queue.note(record, key)
            self._copies.note_queued(record)
            return ()
        if uuid and "sourceToolAssistantUUID" in record and self._results.hold_if_early(record):
            return ()
        made = self._linked(record, sort, key)
        return made + self._late_results() if sort == "assistant" else made

    def finish(self) -> Iterable[Step]:
        held = [*self._late_results(without_calls_too=True), *self._queue.entries(waiting_too=True)]
        return [*held, *model_calls(surroundings.model_calls(self.files))]

    def _late_results(self, without_calls_too: bool = False) -> list[Step]:
        records = self._results.release(without_calls_too)
        return [step for record in records for step in self._linked(record, "user", record["uuid"])] if records else []

    def _linked(self, record: Record, sort: Any, key: str) -> list[Step]:
        """A record's entries, each with its parent."""
        parent = _parent(record)
        self.locate(record.get("cwd"), record.get("gitBranch"))
        self.is_copy = self._copies.holds(record)
        aside = bool(record.get("isSidechain")) and not self.identity.parent
        made = self._entries(record, sort, key)
        is_message = sort != "assistant" and not aside and made and made[-1].key == key and made[-1].kind != "tool"
        if is_message and (earlier := self._queue.claim(made[-1], sort == "attachment")):
            return self._after_queued(made, earlier)
        if not made:
            told = self._told(record, key, parent, aside) if sort in ("attachment", "system") else []
            return [Alias(key, parent), *told] if "uuid" in record else [*told]
        if aside and parent == ROOT:
            parent = self.state.get("tasks", {}).get(content.digest(content.text_of(made[0].blocks)), ROOT)
        for entry in made:
            entry.parent, entry.aside, parent = parent, aside, entry.key
        self._copies.note(made[-1], self.is_copy)
        queued = self._queue.entries() if sort == "assistant" and not aside else []
        return [*queued, *made]

    def _told(self, record: Record, key: str, parent: str | None, aside: bool) -> list[Add]:
        """What the model is told along the way follows whatever came last, since its record may hang anywhere."""
        made = context.told(record, key, self.state, self._results.whole_blocks)
        for entry in made if aside else ():
            entry.parent, entry.aside = parent, True
        return made

    def _after_queued(self, made: list[Add], earlier: Made) -> list[Step]:
        """What a message's own record adds to the words that are already there from the queue."""
        *context, message = made
        self.suggest_title(message.blocks if message.kind == "user" else [])
        message.blocks = [block for block in message.blocks if not isinstance(block, Text)]
        same = [Alias(message.key + "/injected", earlier.key + "/injected")] if earlier.has_context else []
        return [*same, *context, message if message.blocks else Alias(message.key, earlier.key)]

    def _entries(self, record: Record, sort: Any, key: str) -> list[Add]:
        if sort == "assistant":
            return self._reply(record, key)
        if sort == "user":
            return self._user(record, key)
        if sort == "system":
            return self._notice(record, key)
        if sort == "attachment":
            attachment = record["attachment"]
            if attachment.get("type") != "queued_command":
                return []
            return self._prompt(record, key, messages.blocks(attachment["prompt"]), messages.is_typed(attachment))
        if sort == "pr-link":
            return [content.event(f"pr {record['prUrl']}", sort, record["prUrl"])]
        return content.unknown(key, sort, context.without_envelope(record))

    def _notice(self, record: Record, key: str) -> list[Add]:
        subtype, text = record.get("subtype"), record.get("content")
        if subtype == "local_command":
            return self._prompt(record, key, [Text(text or "")], None)
        if subtype == "compact_boundary":
            self.state["kept"] = _first_kept(record.get("compactMetadata") or {})
        is_hook_progress = not subtype and record.get("toolUseID") and record.get("level") == "info"
        if subtype in _QUIET_NOTICES or is_hook_progress:
            return []
        if subtype == "api_error":
            return [content.event(key, subtype, text or (record.get("error") or {}).get("formatted", ""))]
        return content.unknown(key, subtype or "system", context.without_envelope(record))

    def _reply(self, record: Record, key: str) -> list[Add]:
        message = record["message"]
        blocks = messages.blocks(message["content"])
        for block in blocks:
            if not isinstance(block, ToolCall):
                continue
            self._results.expect(block.id)
            if block.name == "Task" and isinstance(block.arguments, dict):
                task = content.digest(str(block.arguments.get("prompt")))
                content.remember(self.state.setdefault("tasks", {}), task, label(key))
        entry = Add(key, "assistant", blocks)
        return [*self._usage.count(entry, message), entry]

    def _user(self, record: Record, key: str) -> list[Add]:
        parts, made = record["message"]["content"], []
        if isinstance(parts, list) and (results := [part for part in parts if part.get("type") == "tool_result"]):
            parts = [part for part in parts if part.get("type") != "tool_result"]
            made = self._results.entries(record, key + "/results" if parts else key, results)
            if not parts:
                return made
        if isinstance(parts, list) and (documents := [*filter(messages.is_attached_text, parts)]):
            parts = [part for part in parts if part not in documents]
            made.append(content.injected(key + "/documents", messages.blocks(documents)))
        blocks = messages.blocks(parts)
        if record.get("isCompactSummary"):
            return [*made, Add(key, "compaction", blocks, first_kept=self.state.pop("kept", None))]
        return made + self._prompt(record, key, blocks, messages.is_typed(record))

    def _prompt(self, record: Record, key: str, blocks: list[Block], typed: bool | None) -> list[Add]:
        text = content.text_of(blocks)
        if text.startswith(_SIDE_QUESTION):
            self._copies.note_side_question()
        elif record.get("isSidechain") and not typed:
            is_task = self.identity.parent and not record.get("isMeta") and not self.is_copy
            return [self.task(key, blocks) if is_task else content.injected(key, blocks)]
        if text.startswith(_PLAN) and (not typed or "planContent" in record):  # the model wrote it
            self.suggest_title(plans.title_of(text.removeprefix(_PLAN)))
            return [content.injected(key, blocks), *content.said(key, text.split("User feedback on this plan:")[1:])]
        prompt = messages.split_prompt(blocks, typed)
        prompt.added = self._results.whole_blocks(prompt.added)
        made = prompt.entries(key)
        if made and text.lstrip().startswith("<command-") and not content.inside("command-args", text):
            made[-1].mid_turn = True  # /clear lies beside the next prompt, and is no branch
        return made


def _parent(record: Record) -> str | None:
    parent = label(record.get("parentUuid") or record.get("logicalParentUuid"))
    is_root = not parent and "parentUuid" in record and record.get("subtype") != "compact_boundary"
    return ROOT if is_root else parent


def _first_kept(compaction: Record) -> str | None:
    uuids = (compaction.get("preservedMessages") or {}).get("uuids")
    return label(uuids[0] if uuids else (compaction.get("preservedSegment") or {}).get("headUuid"))
