"""GitHub Copilot CLI's events."""

from itertools import count

import pytest

from tests.formats.test_conservation import lost
from tests.formats.transcripts import (
    OTHER,
    SESSION,
    at,
    only,
    results,
    said,
    take,
    take_line_by_line,
    tokens,
    typed,
    words,
    write,
)

_ids = count()


def event(sort, second=1, agent=None, **data):
    return {"type": sort, "id": f"e{next(_ids)}", "timestamp": at(second), "agentId": agent, "data": data}


def start(second=0):
    place = {"cwd": "/work/app", "branch": "main"}
    return event("session.start", second, sessionId=SESSION, startTime=at(second), selectedModel="m", context=place)


def prompt(text, **data):
    return event("user.message", content=text, **data)


def call(id, name="bash", result="ok", agent=None, **outcome):
    request = {"toolCallId": id, "arguments": {"command": "ls"}}
    return [
        event("assistant.message", agent=agent, content="", toolRequests=[{**request, "name": name}]),
        event("tool.execution_start", agent=agent, toolName=name, **request),
        event("tool.execution_complete", agent=agent, toolCallId=id, **(outcome or {"result": {"content": result}})),
    ]


def shutdown(requests):
    usage = {"inputTokens": 14 * requests, "outputTokens": 5 * requests, "cacheReadTokens": 4 * requests}
    return event("session.shutdown", modelMetrics={"m": {"requests": {"count": requests}, "usage": usage}})


def answer(**data):
    return event("assistant.message", content="done", outputTokens=5, **data)


def test_a_session_is_found_with_its_labels_and_only_its_events(store, tmp_path, sh):
    folder = tmp_path / "home/.copilot/session-state" / SESSION
    write(folder / "events.jsonl", [start(), prompt("go"), *call("t"), answer()])
    write(folder / "files/1234567-data.jsonl", [{"made": "by the model"}])
    sh("smith-import")
    assert words(store) == ["go", "bash", "ok", "done"]
    assert (only(store).title, only(store).cwd, only(store).branch) == ("go", "/work/app", "main")
    write(folder / "workspace.yaml", b"\xef\xbb\xbfid: 1\r\nname: 'Moss: it''s back'\r\n")
    sh("smith-import")
    assert only(store).title == "Moss: it's back"


def test_only_what_was_typed_is_the_users(store, path):
    refusal = {"success": False, "error": {"message": "The user rejected this tool call. User feedback: not there"}}
    records = [
        start(),
        prompt(
            "go",
            transformedContent="<current_datetime>now</current_datetime>\n\ngo\n<reminder>Mind the list.</reminder>",
        ),
        prompt("Here is a skill.", source="skill-weed"),
        prompt("Go on by yourself.", isAutopilotContinuation=True),
        event("system.notification", content="A job has ended."),
        *call("a", "ask_user", "User responded: the blue one"),
        *call("b", **refusal),
        event("tool.user_requested", toolCallId="c", toolName="local_shell", arguments={"command": "pwd"}),
        event("tool.execution_complete", toolCallId="c", result={"content": "/work"}),
    ]
    assert lost(store, write(path, records)) == []
    assert typed(store) == ["go", "the blue one", "not there", "!pwd"] and said(store)[-1] == ("output", "/work")


def test_a_command_fails_by_its_exit_status(store, path):
    take(
        store,
        write(
            path,
            [start(), *call("a", result="<exited with exit code 0>"), *call("b", result="<exited with exit code 2>")],
        ),
    )
    assert [result.error for result in results(store)] == [False, True]


def test_a_subagent_is_a_line_of_its_own(store, path):
    asked, started, report = call("t", "task", "found it")
    helper = [prompt("find moss", agent="a"), *call("u", agent="a"), answer(agent="a")]
    take(store, write(path, [start(), prompt("go"), asked, started, *helper, report]))
    assert words(store) == ["go", "task", "found it"] and typed(store, view="entries") == ["go"]
    assert only(store).entries == 7 and tokens(store) == {"m": [0, 5, 0, 0]}


@pytest.mark.parametrize("second_totals", [2, 3], ids=["anew", "going on"])
@pytest.mark.parametrize("has_records", [False, True])
def test_tokens_count_once_across_a_resume(store, path, second_totals, has_records):
    def request():
        usage = {"inputTokens": 14, "outputTokens": 5, "cacheReadTokens": 4}
        return [*[event("session.usage_record", usage=usage)] * has_records, answer()]

    runs = [*request(), shutdown(1), event("session.resume"), *request(), *request(), shutdown(second_totals)]
    take_line_by_line(store, path, [start(), *runs])
    assert tokens(store) == {"m": [30, 15, 12, 0]}


def test_a_fork_counts_only_its_own_tokens(store, path):
    notice = event("session.info", 5, infoType="fork", message=f'Forked from "a" ({OTHER}) as "b" ({SESSION}).')
    take(store, write(path, [start(5), prompt("go"), answer(), notice, answer(second=6)]))
    assert only(store).origin and tokens(store) == {"m": [0, 5, 0, 0]}


def test_a_compaction_keeps_the_prompts_and_what_came_while_it_ran(store, path):
    ended = event("session.compaction_complete", summaryContent="so far", compactionTokensUsed={"inputTokens": 9})
    take(store, write(path, [start(), prompt("go"), *call("t"), event("session.compaction_start"), answer(), ended]))
    assert words(store, view="effective") == ["so far", "go", "done"] and tokens(store)["m"][0] == 9


def test_what_a_rewind_removed_stays_on_a_branch(store, path):
    kept = [start(), prompt("go"), answer()]
    take(store, write(path, [*kept, prompt("wrong")]))
    take(store, write(path, [*kept, prompt("right", second=2)]))
    assert typed(store) == ["go", "right"] and typed(store, view="entries") == ["go", "wrong", "right"]
