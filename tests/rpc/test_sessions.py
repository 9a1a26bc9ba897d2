"""The methods that need no model."""

import json
import resource

from tests.rpc.client import lines, request


def test_what_is_appended_comes_back_and_shows_in_the_commands(serve, sh):
    client = serve()
    id = client.create(name="notes")
    blocks = [{"type": "text", "text": "needle \u2028 \ud800"}, {"type": "image", "media_type": "a/b", "data": "AAAA"}]
    assert client.append(id, blocks, meta={"n": 2**70}) == f"{id}:1"
    (entry,) = client.call("session.entries", session=id)["entries"]
    assert (entry["blocks"], entry["meta"]) == (blocks, {"n": 2**70})
    assert entry == json.loads(sh("smith-cat --json notes").stdout)
    assert sh("smith-grep -l needle").stdout.split() == [id]


def test_entries_come_in_pages_by_count_and_by_size(serve):
    client = serve()
    id = client.create()
    for text in ("a", "b", "x " * 3_000_000, "d"):
        client.append(id, text)
    client.append(id, "e", parent=1)

    def listed(**params):
        result = client.call("session.entries", session=id, **params)
        return [entry["entry"] for entry in result["entries"]], result["next"]

    assert listed(limit=2) == ([1, 2], 3)
    assert listed() == ([1, 2, 3], 4)
    assert listed(**{"from": 4}) == ([4, 5], None)
    assert listed(**{"from": 9}) == ([], None)
    assert listed(branch=True) == ([1, 5], None)


def test_keys_and_acks_replay_exactly_once_across_a_kill(serve, store):
    client = serve()
    id = client.create()
    refs = [client.append(id, f"event {n}", key=f"k{n}") for n in range(4)]
    assert client.call("session.ack", session=id, consumer="editor", entry=2) == {"acked": 2}
    client.kill()

    client = serve()
    assert client.call("session.resume", session=id, consumer="editor")["acked"] == 2
    assert [client.append(id, f"event {n}", key=f"k{n}") for n in range(5)] == [*refs, f"{id}:5"]
    assert client.call("session.ack", session=id, consumer="editor", entry=1) == {"acked": 2}
    assert client.code("session.ack", session=id, consumer="editor", entry=6) == -32602
    assert [entry["entry"] for entry in client.notified("session.entry")] == [3, 4, 5]
    client.call("session.ack", session=id, consumer="editor", entry=5)
    client.kill()

    client = serve()
    assert client.call("session.entries", session=id, consumer="editor")["entries"] == []
    assert len(client.call("session.entries", session=id, consumer="other")["entries"]) == 5
    assert store.verify() == []


def test_unknown_busy_and_closed_sessions_have_their_own_errors(serve, store):
    client = serve()
    closed = client.create(name="named")
    client.call("session.close", session=closed)
    entry = {"kind": "user", "blocks": "x"}
    for ref in ("nothing", "named", store.info(closed).path, closed[:5]):
        assert client.code("session.append", session=ref, **entry) == client.code("session.fork", session=ref) == -32001
    with store.create() as held:
        assert client.code("session.append", session=held.id, **entry) == -32002
        assert client.call("session.entries", session=held.id)["entries"] == []
    client.finish()
    client = serve()
    assert client.code("session.append", session=closed, **entry) == -32003
    assert client.call("session.resume", session=closed)["lifecycle"] == "active"
    assert client.append(closed, "x") == f"{closed}:1"


def test_select_compact_fork_configure_and_list(serve, sh):
    client = serve()
    assert client.call("session.list") == {"sessions": [], "errors": []}
    id, other = client.create(owner="ann", guards={"tools": {"*": "deny"}}), client.create(owner="bob")
    for text in "abc":
        client.append(id, text)
    client.call("session.select", session=id, entry=2)
    assert client.call("session.compact", session=id, summary="S", first_kept=2) == {"ref": f"{id}:4"}
    assert sh(f"smith-cat --effective --json {id} | jq .entry").stdout.split() == ["4", "2"]
    fork = client.call("session.fork", session=id, entry=3, before=True, name="copy")["session"]
    client.call("session.configure", session=id, name="first", mode="plan")
    client.call("session.close", session=other)
    rows = {row["session"]: row for row in client.call("session.list", owner="ann")["sessions"]}
    assert {key: (row["name"], row["entries"], row["mode"]) for key, row in rows.items()} == {
        id: ("first", 4, "plan"),
        fork: ("copy", 2, None),
    }
    assert rows[id]["guards"] == rows[fork]["guards"] == {"tools": {"*": "deny"}}
    assert [row["session"] for row in client.call("session.list", lifecycle="closed")["sessions"]] == [other]


def test_thousands_of_sessions_fit_in_1024_open_files(serve):
    client = serve("--cold-bytes", 50_000, limits="ulimit -n 1024")
    client.write(lines([request(n, "session.create") for n in range(2000)]))
    ids = [answer["result"]["session"] for answer in client.read()]
    client.write(lines([request(id, "session.append", session=id, kind="user", blocks=id) for id in ids]))
    assert [answer["result"]["ref"] for answer in client.read()] == [f"{id}:1" for id in ids]
    status = client.call("store.status")
    assert status["hot_sessions"] == 100 and status["cold_payload_bytes"] <= 50_000
    assert status["active_cold_sessions"] + status["paged_out_sessions"] == 1900
    client.finish()
    client = serve(limits="ulimit -n 1024")
    assert client.call("store.restore") == {"restored": 2000, "errors": []}


def test_at_the_limit_of_open_files_new_work_is_refused(serve):
    client = serve("--hot", 1000, limits="ulimit -n 32")
    first = client.create()
    client.append(first, "x", key="k")
    client.write(lines([request(n, "session.create") for n in range(40)]))
    assert "Too many open files" in client.read()[-1]["error"]["message"]
    assert client.append(first, "still served") == f"{first}:2"
    client.call("session.close", session=first)
    client.finish()


def test_a_folder_that_no_path_can_name_is_a_wrong_parameter(serve):
    client = serve()
    client.create()
    for cwd in ("a\0b", "\ud800"):
        assert client.code("session.create", cwd=cwd) == client.code("session.list", cwd=cwd) == -32602


def test_a_subscriber_hears_of_an_entry_that_was_written_in_the_background(serve):
    client = serve()
    id = client.create()
    client.call("session.resume", session=id, consumer="editor")
    limits = resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    assert client.code("session.append", session=id, kind="user", blocks="long " * 2000) == -32005
    resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, limits)
    assert client.wait_for("session.entry")["ref"] == f"{id}:1"


def test_a_server_that_runs_no_turn_loads_no_agent(sh):
    imported = sh("PYTHONPROFILEIMPORTTIME=1 smith-run --rpc").stderr
    assert "smithlib.rpc.turns" in imported and "smithlib.agent" not in imported


def test_entries_have_placeholders_unless_reveal_asks(serve):
    client, token = serve(), "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    client.append(session := client.create(), token)
    for params, text in ({"reveal": True}, token), ({}, "[masked:github-token]"):
        (entry,) = client.call("session.entries", session=session, **params)["entries"]
        assert entry["blocks"] == [{"type": "text", "text": text}]


def test_find_ranks_sessions_as_the_command_does(serve, sh):
    client = serve()
    assert client.call("find", query="anything") == {"sessions": [], "errors": []}
    texts = "the login test is flaky", "a flaky network", "something else"
    refs = [client.append(client.create(cwd=f"/project/{n}"), text) for n, text in enumerate(texts)]
    found = client.call("find", query=["flaky", "logins"])["sessions"]
    assert [row["ref"] for row in found] == refs[:2]
    assert found == [json.loads(line) for line in sh("smith-find --json flaky logins").stdout.splitlines()]
    for narrowing, ref in ({"limit": 1}, refs[0]), ({"cwd": "/project/1", "since": "1h"}, refs[1]):
        assert [row["ref"] for row in client.call("find", query="flaky login", **narrowing)["sessions"]] == [ref]
    for bad in {"query": ""}, {"query": [1]}, {"query": "x", "since": "soon"}, {"query": "x", "touched": "\0"}:
        assert client.code("find", **bad) == -32602


def test_a_session_in_a_sub_folder_is_read_in_place_and_resumed_at_the_top(serve, store, sh):
    with store.create(id="far") as session:
        session.append("user", "from the laptop")
        session.set_attributes(owner="ann")
    sh("mkdir store/laptop; mv store/far.smith store/laptop")
    client = serve()
    listed = client.call("session.list", owner="ann")
    assert ([row["session"] for row in listed["sessions"]], listed["errors"]) == (["far"], [])
    assert client.call("store.restore") == {"restored": 0, "errors": []}
    assert [entry["ref"] for entry in client.call("session.entries", session="far")["entries"]] == ["far:1"]
    assert client.call("session.resume", session="far")["entries"] == 1
    assert client.append("far", "from here") == "far:2"
    assert store.info(f"{store.path}/laptop/far.smith").entries == 1
