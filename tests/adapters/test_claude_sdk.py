"""The Claude Agent SDK on a smith store."""

import asyncio
import itertools
import json

import pytest
from claude_agent_sdk import get_session_messages_from_store, list_sessions_from_store, project_key_for_directory
from claude_agent_sdk.testing import run_session_store_conformance

from smithlib import Store
from smithlib.adapters.claude_sdk import SmithSessionStore
from smithlib.residency import Residency, UnsavedError
from tests.masking.examples import in_clear
from tests.residency.disks import MoodyDisk

run = asyncio.run
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
UUID = "0a1b2c3d-0000-4000-8000-000000000001"
KEY = {"project_key": project_key_for_directory("/project"), "session_id": UUID}


def record(n, type, content, **message):
    message = {"role": type, "content": content, **message}
    return {"type": type, "uuid": f"u{n}", "parentUuid": f"u{n - 1}", "cwd": "/project", "message": message}


def reply(n, part, output):
    return record(n, "assistant", [part], id="msg_1", model="m", usage={"input_tokens": 10, "output_tokens": output})


IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "cGl4ZWxz"}}
RECORDS = [
    record(1, "user", "List the files"),
    reply(2, {"type": "thinking", "thinking": "ls will do", "signature": TOKEN}, 1),
    reply(3, {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}}, 7),
    record(
        4, "user", [{"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "a.py"}, IMAGE]}]
    ),
    {"type": "custom-title", "customTitle": "Listing"},
]


@pytest.fixture
def mirror(store):
    with Residency(store, hot=2) as sessions:
        yield SmithSessionStore(sessions)


def test_the_sdks_conformance_suite(tmp_path):
    numbers = itertools.count()
    run(run_session_store_conformance(lambda: SmithSessionStore(tmp_path / f"store-{next(numbers)}")))


def test_a_transcript_shows_properly_in_the_commands(mirror, store, sh):
    run(mirror.append(KEY, RECORDS))
    run(mirror.append({**KEY, "subpath": "subagents/agent-1"}, RECORDS[:1]))
    assert run(mirror.load(KEY)) == RECORDS
    (info,) = store.list()
    assert (info.session, info.title, info.cwd, info.model) == (mirror.id_of(KEY), "Listing", "/project", "m")
    assert info.usage == {"m": {"input": 10, "output": 7, "cache_read": 0, "cache_write": 0}}
    assert len(store.list(children=UUID)) == 1
    kinds = sh(f"smith-cat --json {UUID} | jq -r .kind").stdout.split()
    assert kinds == ["user", "assistant", "assistant", "tool", "event"]
    assert sh("smith-grep --tool Bash a.py").stdout == f"{info.session}:4:tool:a.py\n"


def test_the_sdks_own_readers_understand_it(mirror):
    run(mirror.append(KEY, RECORDS))
    (listed,) = run(list_sessions_from_store(mirror, "/project"))
    assert (listed.session_id, listed.custom_title) == (UUID, "Listing")
    assert len(run(get_session_messages_from_store(mirror, UUID, "/project"))) == 4


def test_a_repeated_uuid_is_stored_once_also_after_a_restart(store):
    for count in (3, 5):
        with Residency(store) as sessions:
            run(SmithSessionStore(sessions).append(KEY, RECORDS[:count]))
    assert store.info(UUID).entries == 5
    assert store.info(UUID).usage["m"]["output"] == 7


def test_the_retry_of_a_failed_batch_adds_nothing_twice(store):
    disk = MoodyDisk()
    with Residency(Store(store.path, disk=disk)) as sessions:
        mirror = SmithSessionStore(sessions)
        run(mirror.append(KEY, RECORDS[:1]))
        disk.full = True
        with pytest.raises(UnsavedError):
            run(mirror.append(KEY, RECORDS[1:]))
        disk.full = False
        run(mirror.append(KEY, RECORDS[1:]))
        assert run(mirror.load(KEY)) == RECORDS


def test_with_placeholders_masked_thinking_is_not_sent_again(store):
    mirror = SmithSessionStore(store, reveal=False)
    parts = [{"type": "thinking", "thinking": TOKEN, "signature": "s"}, {"type": "text", "text": TOKEN}]
    run(mirror.append(KEY, [record(1, "assistant", parts) | {"toolUseResult": {"stdout": TOKEN}}]))
    (loaded,) = run(mirror.load(KEY))
    assert loaded["message"]["content"] == [{"type": "text", "text": "[masked:github-token]"}]
    assert not in_clear(store, TOKEN)


def test_real_transcripts_come_back_as_they_were_spelled(samples, store):
    paths = sorted((samples / "home" / ".claude").rglob("*.jsonl"), key=lambda path: path.stat().st_size)[::3]
    assert paths
    with Residency(store, hot=1, cold_bytes=0) as sessions:
        mirror = SmithSessionStore(sessions)
        for path in paths:
            decode, records = json.JSONDecoder().raw_decode, {}
            for n, line in enumerate(filter(None, path.read_text().split("\n"))):
                value = decode(line)[0]
                records.setdefault(value.get("uuid", n), value)
            key = {"project_key": path.parent.name, "session_id": path.stem}
            run(mirror.append(key, [*records.values()]))
            assert json.dumps(run(mirror.load(key)) or []) == json.dumps([*records.values()])


def test_documents_and_attachments_in_plain_text_are_text(store):
    source = {"type": "text", "media_type": "text/plain", "data": "AK" + "IAQ3EGRZ7XK2M4PLWN"}
    attachment = {"type": "attachment", "attachment": {"content": "attached"}}
    with Residency(store) as sessions:
        backend = SmithSessionStore(sessions)
        run(backend.append(KEY, [record(1, "user", [{"type": "document", "source": source}]), attachment]))
        assert run(backend.load(KEY))[1] == attachment
    assert [match.line for match in store.grep("masked|attached")] == ["[masked:aws-key-id]", "attached"]
