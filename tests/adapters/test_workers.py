"""Several processes share the sessions of a back end, as the workers of a web service do."""

import asyncio
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from smithlib import BusyError, Store
from smithlib.adapters import backend
from smithlib.adapters.claude_sdk import SmithSessionStore
from smithlib.adapters.openai_agents import SmithSession
from smithlib.residency import Residency

KEY = {"project_key": "shop", "session_id": "chat"}
# Each adds one message for each line of its input, says how many the session then has, and stays alive.
OPENAI = """
from smithlib.adapters.openai_agents import SmithSession
session = SmithSession("chat")
async def add(text):
    await session.add_items([{"role": "user", "content": text}])
    return len(await session.get_items())
"""
CLAUDE = f"""
from smithlib.adapters.claude_sdk import SmithSessionStore
mirror = SmithSessionStore()
async def add(text):
    await mirror.append({KEY}, [{{"type": "user", "uuid": text, "message": {{"content": text}}}}])
    return len(await mirror.load({KEY}))
"""
SERVING = """
import asyncio, sys
async def main():
    for line in sys.stdin:
        print(await add(line.strip()), flush=True)
asyncio.run(main())
"""


@contextmanager
def workers(program, count):
    command, pipes = [sys.executable, "-c", program + SERVING], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ExitStack() as stack:
        yield [stack.enter_context(subprocess.Popen(command, **pipes, text=True)) for _ in range(count)]


@pytest.mark.parametrize("program", [OPENAI, CLAUDE], ids=["openai", "claude"])
def test_workers_write_one_session_at_once_and_in_turns(store, program):
    with workers(program, 3) as running:
        for name, worker in zip("abc", running, strict=True):
            print(*(f"{name}{n}" for n in range(30)), sep="\n", file=worker.stdin, flush=True)
        assert max(int(worker.stdout.readline()) for worker in running for _ in range(30)) == 90
        for n, worker in enumerate(running * 2):
            print(f"turn{n}", file=worker.stdin, flush=True)
            assert int(worker.stdout.readline()) == 91 + n
    (info,) = store.list()
    with store.open(info.session) as reader:
        texts = [entry.text for entry in reader.branch()]
    for name, count in ("a", 30), ("b", 30), ("c", 30), ("turn", 6):
        assert [text for text in texts if text.startswith(name)] == [f"{name}{n}" for n in range(count)]
    assert (info.state, store.verify(deep=True)) == ("idle", [])


def test_the_wait_for_a_writer_that_never_lets_go_is_bounded(store, monkeypatch):
    monkeypatch.setattr(backend, "WAIT_SECONDS", 0.02)
    session, mirror, item = SmithSession("chat"), SmithSessionStore(), {"role": "user", "content": "hi"}
    with store.create(id=session.id), store.create(id=mirror.id_of(KEY)):
        for write in session.add_items([item]), session.delete(), mirror.append(KEY, [{"type": "x"}]):
            with pytest.raises(BusyError):
                asyncio.run(write)
        assert asyncio.run(session.get_items()) == []
    asyncio.run(session.add_items([item]))
    assert asyncio.run(session.get_items()) == [item]


def test_an_unlocked_session_stays_hot_and_sees_what_others_write(store):
    with Residency(Store(store.path), hot=1, flush_seconds=None) as sessions:
        id = sessions.create()
        sessions.append(id, "user", "one", durable=False)
        sessions.unlock(id)
        assert store.info(id).state == "live"  # until its change is written
        sessions.flush()
        assert (store.info(id).state, sessions.is_hot(id)) == ("idle", True)
        for text, use in ("two", sessions.edit), ("three", sessions.view):
            with store.resume(id) as theirs:
                theirs.append("user", text)
            with use(id) as ours:
                assert ours.tail(1)[0].text == text
            sessions.unlock(id)


def test_a_worker_forked_from_a_process_that_has_written_takes_its_own_turn(store, sh):
    script = f"""{OPENAI}
import asyncio, os
asyncio.run(add("parent"))
if not os.fork():
    print(asyncio.run(add("child")), flush=True)
    raise SystemExit
os.wait()
print(asyncio.run(add("parent again")))
"""
    assert sh(f"{sys.executable} -W ignore -", input=script).stdout == "2\n3\n"
