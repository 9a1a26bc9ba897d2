"""Writes the document that opencode imports: a session and its messages, in the terms of version 1 or 2."""

from collections.abc import Iterable, Iterator
from itertools import count

from ...context.messages import Answer, Message
from ...core.model import Block, Image, ToolCall
from ..base import HANDED_OVER
from ..content import text_of
from ..records import Record
from .handover import Handover, Thread, base64, data_url, is_note, json_text, runs

_NO_TOKENS = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}
_AGENT = "build"


def ordered_id(prefix: str, time: int, unique: str, descending: bool = False) -> str:
    """An id as opencode makes them. It sorts messages and sessions by the time that their ids begin with."""
    stamp = time << 12
    return f"{prefix}_{(~stamp if descending else stamp) % 2**48:012x}{unique}"


def write(handover: Handover, model: str, version: int) -> bytes:
    """`model` is PROVIDER/MODEL. Version 1 goes on with the one that the last prompt names."""
    info = {"slug": f"smith:{handover.origin}", "title": handover.title or handover.origin}
    messages = (_Version1 if version == 1 else _Version2)(handover, model)
    return document(handover.thread, {**info, "metadata": {HANDED_OVER: handover.origin}}, messages, version)


def document(thread: Thread, info: Record, messages: Iterable[Record], version: int) -> bytes:
    """`messages` are as smith archives them: in version 1, each holds its parts."""
    info = {"projectID": "global", "version": "0.0.0", **info, "id": thread.id}  # the import sets the project
    info["time"] = {"created": thread.created, "updated": thread.created}
    if version == 1:
        return json_text(
            {"info": {**info, "directory": thread.cwd}, "messages": [_split(it, thread) for it in messages]}
        )
    info |= {"location": {"directory": thread.cwd}, "cost": 0, "tokens": _NO_TOKENS}
    return json_text({"info": info, "messages": list(messages)})


def _split(message: Record, thread: Thread) -> Record:
    info = {name: value for name, value in message.items() if name != "parts"} | {"sessionID": thread.id}
    parts = [{**part, "sessionID": thread.id, "messageID": message["id"]} for part in message.get("parts", ())]
    return {"info": info, "parts": parts}


def _ending(reply: Message) -> Record:
    has_calls = any(isinstance(block, ToolCall) for block in reply.blocks)
    return {"agent": _AGENT, "cost": 0, "tokens": _NO_TOKENS, "finish": "tool-calls" if has_calls else "stop"}


class _Messages:
    """They are older than their session, which is how an import knows them for copies."""

    def __init__(self, handover: Handover, model: str) -> None:
        self._messages, self._thread = handover.messages, handover.thread
        self._provider, _, self._model = model.partition("/")
        self._answers = {answer.id: answer for message in handover.messages for answer in message.answers}
        self._serials = count()
        self._time = self._thread.created - len(self._messages) - 1

    def __iter__(self) -> Iterator[Record]:
        for message in self._messages:
            self._time += 1
            if message.role == "assistant":
                yield self._stamped(self._reply(message.blocks), completed=self._time) | _ending(message)
            else:  # its results are parts of their calls
                yield from map(self._stamped, self._input(message))

    def _stamped(self, fields: Record, **times: int) -> Record:
        return {"id": self._id("msg"), "time": {"created": self._time, **times}, **fields}

    def _id(self, prefix: str) -> str:
        return ordered_id(prefix, self._time, f"{next(self._serials):06x}{self._thread.id[-8:]}")

    def _input(self, message: Message) -> Iterator[Record]:
        raise NotImplementedError

    def _reply(self, blocks: list[Block]) -> Record:
        raise NotImplementedError


class _Version1(_Messages):
    def _input(self, message: Message) -> Iterator[Record]:
        if message.blocks:
            self._prompt, model = self._id("msg"), {"providerID": self._provider, "modelID": self._model}
            parts = [self._part(block) for block in message.blocks]
            yield {"id": self._prompt, "role": "user", "agent": _AGENT, "model": model, "parts": parts}

    def _reply(self, blocks: list[Block]) -> Record:
        return {
            "role": "assistant",
            "parentID": self._prompt,
            "providerID": self._provider,
            "modelID": self._model,
            "mode": _AGENT,
            "path": {"cwd": self._thread.cwd, "root": self._thread.cwd},
            "parts": [self._part(block) for block in blocks],
        }

    def _part(self, block: Block) -> Record:
        id = self._id("prt")
        if isinstance(block, Image):
            return {"id": id, "type": "file", "mime": block.media_type, "url": data_url(block)}
        if isinstance(block, ToolCall):
            state = {"input": block.arguments, "time": {"start": self._time, "end": self._time}}
            state |= self._outcome(self._answers[block.id])
            return {"id": id, "type": "tool", "callID": block.id, "tool": block.name, "state": state}
        return {"id": id, "type": "text", "text": block.text, "synthetic": is_note(block)}

    def _outcome(self, answer: Answer) -> Record:
        if answer.error:
            return {"status": "error", "error": answer.text}
        owners = {"sessionID": self._thread.id, "messageID": self._prompt}
        images = [self._part(image) | owners for image in answer.images]
        return {"status": "completed", "output": answer.text, "title": "", "metadata": {}, "attachments": images}


class _Version2(_Messages):
    def _input(self, message: Message) -> Iterator[Record]:
        for is_typed, blocks in runs(message):
            images = [block for block in blocks if isinstance(block, Image)]
            files = [{"mime": it.media_type, "data": base64(it), "source": {"type": "inline"}} for it in images]
            yield {"text": text_of(blocks), **({"type": "user", "files": files} if is_typed else {"type": "synthetic"})}

    def _reply(self, blocks: list[Block]) -> Record:
        model = {"providerID": self._provider, "id": self._model}
        return {"type": "assistant", "model": model, "content": [self._part(block) for block in blocks]}

    def _part(self, block: Block) -> Record:
        if not isinstance(block, ToolCall):
            return {"type": "text", "text": text_of([block])}
        state = {"input": block.arguments, **self._outcome(self._answers[block.id])}
        return {"type": "tool", "id": block.id, "name": block.name, "state": state, "time": {"created": self._time}}

    def _outcome(self, answer: Answer) -> Record:
        if answer.error:
            return {"status": "error", "error": {"type": "unknown", "message": answer.text}}
        images = [{"type": "file", "mime": image.media_type, "uri": data_url(image)} for image in answer.images]
        return {"status": "completed", "content": [{"type": "text", "text": answer.text}, *images]}
