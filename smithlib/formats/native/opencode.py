"""Writes the document that `opencode import` takes."""

from collections.abc import Iterator
from itertools import count

from ...context.messages import Answer, Message
from ...core.model import Block, Image, ToolCall
from ..records import Record
from .handover import Handover, data_url, is_note, json_text

_NO_TOKENS = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}
_AGENT = "build"


def ordered_id(prefix: str, time: int, unique: str, descending: bool = False) -> str:
    """An id as opencode makes them. It sorts messages and sessions by the time that their ids begin with."""
    stamp = time << 12
    return f"{prefix}_{(~stamp if descending else stamp) % 2**48:012x}{unique}"


def write(handover: Handover, model: str) -> bytes:
    """`model` is PROVIDER/MODEL. opencode goes on with the one that the last prompt names."""
    thread = handover.thread
    info = {
        "id": thread.id,
        "slug": f"smith:{handover.origin}",
        "projectID": "global",  # the import puts its own in
        "directory": thread.cwd,
        "title": handover.title or handover.origin,
        "version": "0.0.0",
        "time": {"created": thread.created, "updated": thread.created},
    }
    return json_text({"info": info, "messages": list(_Messages(handover, model))})


class _Messages:
    """They are older than their session, which is how an import knows them for copies."""

    def __init__(self, handover: Handover, model: str) -> None:
        self._messages, self._thread = handover.messages, handover.thread
        provider, _, name = model.partition("/")
        self._model = {"providerID": provider, "modelID": name}
        self._answers = {answer.id: answer for message in handover.messages for answer in message.answers}
        self._serials = count()

    def __iter__(self) -> Iterator[Record]:
        prompt = ""
        for time, message in enumerate(self._messages, self._thread.created - len(self._messages)):
            if not message.blocks:
                continue  # a result is a part of its call
            info = {"id": self._id("msg", time), "sessionID": self._thread.id, "role": message.role, "agent": _AGENT}
            if message.role == "user":
                prompt, fields = info["id"], {"time": {"created": time}, "model": self._model}
            else:
                fields = self._reply(message, prompt, time)
            parts = [self._part(block, info["id"], time) for block in message.blocks]
            yield {"info": {**info, **fields}, "parts": parts}

    def _id(self, prefix: str, time: int) -> str:
        return ordered_id(prefix, time, f"{next(self._serials):06x}{self._thread.id[-8:]}")

    def _reply(self, message: Message, prompt: str, time: int) -> Record:
        return {
            **self._model,
            "time": {"created": time, "completed": time},
            "parentID": prompt,
            "mode": _AGENT,
            "path": {"cwd": self._thread.cwd, "root": self._thread.cwd},
            "cost": 0,
            "tokens": _NO_TOKENS,
            "finish": "tool-calls" if any(isinstance(block, ToolCall) for block in message.blocks) else "stop",
        }

    def _part(self, block: Block, message: str, time: int) -> Record:
        ids = {"id": self._id("prt", time), "sessionID": self._thread.id, "messageID": message}
        if isinstance(block, Image):
            return {**ids, "type": "file", "mime": block.media_type, "url": data_url(block)}
        if isinstance(block, ToolCall):
            state = {"input": block.arguments, "time": {"start": time, "end": time}}
            state |= self._outcome(self._answers[block.id], message, time)
            return {**ids, "type": "tool", "callID": block.id, "tool": block.name, "state": state}
        return {**ids, "type": "text", "text": block.text, **({"synthetic": True} if is_note(block) else {})}

    def _outcome(self, answer: Answer, message: str, time: int) -> Record:
        if answer.error:
            return {"status": "error", "error": answer.text}
        images = [self._part(image, message, time) for image in answer.images]
        return {"status": "completed", "output": answer.text, "title": "", "metadata": {}, "attachments": images}
