"""Codex's rollouts."""

import pytest

from tests.formats.transcripts import (
    CODEX_HEADER,
    OTHER,
    SESSION,
    at,
    codex,
    codex_says,
    codex_tokens,
    conversation,
    entries,
    only,
    results,
    said,
    take,
    take_line_by_line,
    tokens,
    turn,
    typed,
    words,
    write,
)


def test_separates_context_from_the_request(store, path):
    records = [
        codex_says(1, "developer", "rules"),
        codex_says(1, "user", "<environment_context>x</environment_context>"),
        codex_says(1, "user", "# Context from my IDE setup:\nfiles\n## My request for Codex:\ndo it\n"),
        codex(2, "function_call", call_id="c", name="shell", arguments='{"command": ["ls"]}'),
        codex(2, "function_call_output", call_id="c", output='{"output":"no","metadata":{"exit_code":1}}'),
        codex(2, "thread_name_updated", event=True, thread_name="Named"),
    ]
    take(store, write(path, CODEX_HEADER + records))
    assert [kind for kind, _ in said(store)] == ["system"] * 3 + ["user", "assistant", "tool"]
    with store.open(SESSION) as reader:
        prompt, asked, answered = (entry.blocks[0] for entry in reader.tail(3))
    assert (prompt.text, asked.arguments, answered.text, answered.error) == ("do it", {"command": ["ls"]}, "no", True)
    assert only(store).title == "Named"


def test_fork_counts_only_its_own_usage(store, path):
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": SESSION}}}
    copied = [{**record, "timestamp": at(30)} for record in conversation("codex", 2)]
    own = [codex_says(31, "user", "task"), codex_says(32, "assistant", "done"), codex_tokens(32, 99)]
    write(path, conversation("codex", 2))
    write(
        path.with_stem("fork"),
        [codex(30, "session_meta", id=OTHER, forked_from_id=SESSION, source=spawn), *copied, *own],
    )
    take(store, path.parent)
    [child] = store.list(children=SESSION)
    assert child.usage == {"m": {"input": 10, "output": 5, "cache_read": 4, "cache_write": 0}}
    assert (child.origin, child.title) == (store.info(SESSION).session, "task")
    assert said(store, OTHER)[-2:] == [("system", "task"), ("assistant", "done")]


def test_rollback_branches_and_compaction_repeats_nothing(store, path):
    history = [codex_says(1, "user", "prompt 0")["payload"]]
    records = [
        codex(3, "thread_rolled_back", event=True, num_turns=1),
        *turn("codex", 4),
        codex(6, "compacted", message="", replacement_history=history),
    ]
    take(store, write(path, conversation("codex", 2) + records))
    assert [text for kind, text in said(store) if kind == "user"] == ["prompt 0", "prompt 4"]
    assert said(store, view="effective")[1:] == [("user", "prompt 0")]
    assert only(store).entries == 13


def test_first_format_has_bare_items(store, path):
    items = [record["payload"] for record in turn("codex", 0) if record["type"] == "response_item"]
    take(
        store,
        write(path, [{"id": SESSION, "timestamp": at(0), "instructions": None}, {"record_type": "state"}, *items]),
    )
    assert words(store, SESSION) == ["prompt 0", "apply_patch", "edited", "answer 0"]


def labelled(second, **texts):
    parts = [{"type": "input_text", "text": text} for text in texts.values()]
    labels = {"content_item_kinds": [name.replace("_", ".") for name in texts]}
    return codex(second, "message", role="user", content=parts, internal_chat_message_metadata_passthrough=labels)


def script(id, output, *items):
    parts = [{"type": "input_text", "text": text} for text in output]
    return [
        codex(2, "custom_tool_call", call_id=id, name="exec", input="await run(compute())"),
        *[codex(2, "item_completed", event=True, item={"id": f"exec-{id}", **item}) for item in items],
        codex(2, "custom_tool_call_output", call_id=id, output=parts),
    ]


def paginated(path, id, first, records, **meta):
    header = codex(first, "session_meta", id=id, history_mode="paginated", **meta)
    write(path, [{**record, "ordinal": first + n} for n, record in enumerate([header, *records])])


def test_only_what_the_person_typed_is_the_users(store, path):
    reply = '[{"question": "Which bed?", "answer": "north"}]'
    records = [
        codex_says(1, "user", "<recommended_plugins>\n- Almanac\n</recommended_plugins>"),
        labelled(1, goals_context="Keep going until it is done", user_text="<skill> is my tag"),
        codex_says(2, "user", "<user_shell_command><command>\nls\n</command><result>\na.py\n</result>"),
        labelled(3, user_text=f"<send_user_message_question_reply>{reply}</send_user_message_question_reply>"),
        codex(4, "function_call", call_id="q", name="request_user_input", arguments="{}"),
        codex(4, "function_call_output", call_id="q", output='{"answers":{"a":{"answers":["user_note: later"]}}}'),
    ]
    take(store, write(path, CODEX_HEADER + records))
    assert typed(store) == ["<skill> is my tag", "!ls", "north", "later"]
    assert (only(store).title, entries(store)[0].meta["harness"]) == ("<skill> is my tag", True)
    assert ("output", "a.py") in said(store)


def test_instructions_and_reports_are_kept_once_and_bookkeeping_never(store, path):
    report = "row is sound\n" * 500
    records = [
        codex(0, "session_meta", id=SESSION, base_instructions={"text": "Be brief."}, git={"branch": "east"}),
        codex_says(1, "developer", "Be brief."),
        codex(1, "additional_tools", tools=[{"description": "runs a command"}]),
        codex(1, "thread_settings_applied", event=True, thread_settings={"mode": "plan it first"}),
        codex(2, "agent_message", author="/root/scout", content=[{"type": "input_text", "text": report}]),
    ]
    take(store, write(path, records))
    assert (said(store), only(store).branch) == ([("system", "Be brief."), ("system", report)], "east")


def test_a_scripts_failures_changes_and_output_are_known(store, path, sh):
    done, long = "Script completed\nOutput:\n", "row\n" * 20_000
    change = {"/work/app/rows.py": {"type": "add", "content": "one\n"}}
    records = [
        *script("a", [done, '{"chunk_id":"1","output":"one\\ntwo"}'], {"type": "CommandExecution", "exit_code": 0}),
        *script("b", [done], {"type": "CommandExecution", "exit_code": 3, "aggregated_output": long}),
        *script("c", ["Script failed\nOutput:\n", "no such lines"]),
        *script("d", [done], {"type": "FileChange", "status": "completed", "changes": change}),
    ]
    take_line_by_line(store, path, CODEX_HEADER + records)
    assert [result.error for result in results(store)] == [False, True, True, False]
    assert results(store)[0].text.endswith("\none\ntwo") and ("output", long) in said(store)
    note = {"call": "d", "path": "/work/app/rows.py", "action": "create", "after": "one\n"}
    assert entries(store)[-1].meta["changes"] == [note]
    assert sh("smith-ls --ids --touched rows.py").stdout == only(store).session + "\n"


def test_a_request_counts_once_under_the_model_that_its_record_names(store, path):
    def recorded(total, model):
        usage = {"input_tokens": 14, "cached_input_tokens": 4, "cache_write_input_tokens": 3, "output_tokens": 5}
        return codex(2, "token_usage_record", model=model, usage=usage, thread_token_usage={"input_tokens": total})

    records = [recorded(14, "small"), recorded(28, "m"), codex_tokens(2, 14), codex_tokens(3, 14)]
    take(store, write(path, CODEX_HEADER + records))
    assert tokens(store) == {"small": [7, 5, 4, 3], "m": [7, 5, 4, 3]}


@pytest.mark.parametrize("with_meta", [True, False])
def test_a_copy_that_keeps_its_first_times_does_not_count(store, path, with_meta):
    copied = conversation("codex", 2)[0 if with_meta else 1 :]
    header = codex(30, "session_meta", id=OTHER, forked_from_id=SESSION)
    take(store, write(path, [header, *copied, *turn("codex", 40)]))
    assert tokens(store) == {"m": [10, 5, 4, 0]}
    assert [entry.meta.get("inherited") for entry in entries(store) if entry.kind == "user"] == [True, True, None]


def test_a_subagent_counts_from_its_first_own_ordinal(store, path):
    records = [*conversation("codex", 1)[1:], *turn("codex", 1)]
    paginated(path, OTHER, 0, records, subagent_history_start_ordinal=9)
    take(store, path)
    assert tokens(store) == {"m": [10, 5, 4, 0]}


@pytest.mark.parametrize(("id", "name"), [(SESSION, f"{SESSION}_{OTHER}"), (OTHER, OTHER)])
def test_a_revert_or_a_fork_goes_on_from_its_base_and_each_turn_counts_once(store, path, id, name):
    paginated(path.with_stem(f"rollout-1-{SESSION}"), SESSION, 0, conversation("codex", 2)[1:])
    again = [codex_says(20, "user", "instead"), codex_says(20, "assistant", "done"), codex_tokens(20, 2)]
    base = {"thread_id": SESSION, "end_ordinal_exclusive": 9}
    paginated(path.with_stem(f"rollout-2-{name}"), id, 9, again, history_base=base)
    take(store, path.parent)
    assert (typed(store, id), tokens(store)) == (["prompt 0", "instead"], {"m": [30, 15, 12, 0]})
    assert "prompt 1" in typed(store, SESSION, "entries")


def test_the_last_name_in_the_index_is_the_title(store, tmp_path, sh):
    write(tmp_path / ".codex" / "sessions" / f"rollout-1-{SESSION}.jsonl", conversation("codex", 1))
    for names in ["Pears"], ["Pears", "Winter"]:
        write(tmp_path / ".codex" / "session_index.jsonl", [{"id": SESSION, "thread_name": name} for name in names])
        sh(f"HOME={tmp_path} CODEX_HOME={tmp_path}/.codex smith-import -q")
        assert only(store).title == names[-1]


@pytest.mark.parametrize("opening", ["PLEASE IMPLEMENT THIS PLAN:", "A previous agent produced the plan below. Do it."])
def test_a_plan_is_not_the_persons_and_its_heading_is_the_title(store, path, opening):
    plan = codex_says(1, "user", f"{opening}\n\n# Prune the pears\n\n- the north row")
    take(store, write(path, [*CODEX_HEADER, plan, codex_says(2, "user", "go on")]))
    assert (only(store).title, typed(store)) == ("Prune the pears", ["go on"])


def test_a_summary_in_the_users_role_is_not_the_persons(store, path):
    summary = "Another language model started to solve this problem and produced a summary."
    take(store, write(path, [*CODEX_HEADER, codex_says(1, "user", summary)]))
    assert said(store) == [("system", summary)]


def test_a_subagents_report_in_json_is_lines_of_text(store, path, sh):
    report = r'{"status":{"completed":"Surveyed.\nVerdict: \"canker\""}}'
    records = [
        codex_says(1, "user", f"<subagent_notification>\n{report}\n</subagent_notification>"),
        codex(2, "function_call", call_id="t", name="wait_agent", arguments="{}"),
        codex(3, "function_call_output", call_id="t", output=report),
    ]
    take(store, write(path, [*CODEX_HEADER, *records]))
    assert len(sh("""smith-grep '^Verdict: "canker"$'""").stdout.splitlines()) == 2
