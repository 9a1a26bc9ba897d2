"""Fuzz the importers: damaged transcripts must import with at most a message, verify, and add nothing twice.
Mapping them again must keep every entry.

Takes libFuzzer's flags, such as -max_total_time=60.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import atheris

sys.path[0] = str(Path(__file__).resolve().parents[2])

with atheris.instrument_imports(include=["smithlib.importers"]):
    import smithlib.importers.importer  # noqa: F401
    from smithlib import Store
    from smithlib.formats import registry
    from smithlib.importers.archive import import_paths
    from smithlib.storage.disk import Disk
    from tests.formats.transcripts import SESSION, TOOLS, contents, conversation, take

ODD_VALUES = [None, True, 0, -1, 1.5, float("nan"), 2**70, "", "\ud800", "x" * 20_000, [], [[]], [None], {}, [{}]]
NAMES = """type role subtype uuid id parentUuid parentId leafUuid summary isSidechain agentId isMeta isCompactSummary
    content text image data source user assistant system attachment compaction compacted session_meta message
    reasoning function_call function_call_output output arguments token_count thread_rolled_back num_turns
    bashExecution firstKeptEntryId firstKeptEntryIndex parentSession $set $rewindTo messages kind subagent
    thoughts timestamp custom-title customTitle forked_from_id u0 a0 c1 first_kept meta model""".split()  # noqa: SIM905
EXPORT = [
    {"session": "s", "entry": n, "parent": n - 1, "kind": kind, "blocks": [{"type": "text", "text": "a"}], "meta": {}}
    for n, kind in enumerate(["user", "assistant", "compaction"], 1)
]
SEEDS = [json.dumps(records) for records in (*[conversation(tool, 2) for tool in TOOLS], EXPORT)]


class UnsyncedDisk(Disk):
    def sync(self, _):
        pass

    sync_folder = sync


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def transcript(choices):
    records = json.loads(choices.PickValueInList(SEEDS))
    for _ in range(choices.ConsumeIntInRange(0, 6)):
        place = choices.PickValueInList(list(containers(records)))
        value = json.loads(json.dumps(choices.PickValueInList([*ODD_VALUES, *NAMES, *records])))
        if isinstance(place, list):
            at = choices.ConsumeIntInRange(0, len(place))
            place[at : at + choices.ConsumeBool()] = [value]
        else:
            place[choices.PickValueInList(list(place) if place and choices.ConsumeBool() else NAMES)] = value
    data = "".join(json.dumps(record) + "\n" for record in records).encode()
    at = choices.ConsumeIntInRange(0, len(data))
    return data[:at] + choices.ConsumeBytes(choices.ConsumeIntInRange(0, 8)) + data[at:]


def entries(store):
    return [entry[1:4] for session in contents(store).values() for entry in session[3] if entry[3]]


def check(data):
    choices = atheris.FuzzedDataProvider(data)
    text = transcript(choices)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ["HOME"] = folder  # for the key, the cache, and the tools' folders
        store, path = Store(folder, disk=UnsyncedDisk()), Path(folder, f"{SESSION}.jsonl")
        for version in (text[: choices.ConsumeIntInRange(0, len(text))], text):
            path.write_bytes(version)
            take(store, path, problems=[])
        path.write_bytes(b"\n" + text)
        assert not any(outcome.entries for outcome in take(store, path, problems=[])), text
        before = entries(store)
        for tool in registry.TOOLS:
            tool.version += 1
        import_paths(store, workers=1)
        assert entries(store)[: len(before)] == before or len(store.list(subagents=True)) > 1, text
        assert store.verify(deep=True) == [], text


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
