import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from smithlib import Filter, ToolCall
from smithlib.core.model import USAGE_COUNTS
from smithlib.core.times import to_ms
from smithlib.store.totals import GROUPINGS
from tests.pty.terminal import Terminal

OPUS = "claude-opus-4-6"


def turn(session, when, model=OPUS, tools=(), **usage):
    time = to_ms(when)
    session.append("user", "go on", time=time)
    calls = [ToolCall(tool, tool, {}) for tool in tools]
    session.append("assistant", calls or "done", meta={"model": model, "usage": usage}, time=time + 1000)


def stat(sh, arguments="", zone="UTC"):
    return [json.loads(line) for line in sh(f"smith-stat --json {arguments}", env={"TZ": zone}).stdout.splitlines()]


def column(rows, group, name):
    return {row[group]: row[name] for row in rows}


@pytest.fixture
def history(store):
    with store.create(id="main", cwd="/work/app", source="claude", created=0) as session:
        turn(session, "2026-03-31T18:10Z", tools=["Bash", "Edit"], input=1, output=10, cache_read=100)
        turn(session, "2026-03-31T18:20Z", tools=["Bash"], input=2, output=20, cache_write=200)
        session.append("assistant", "a copy", meta={"model": OPUS, "usage": {"input": 999}, "inherited": True})
    with store.create(id="sub", cwd="/work/app/.claude/worktrees/fix", parent_session="main") as session:
        turn(session, "2026-04-01T03:00Z", "homemade", input=4, output=40)
    with store.resume(store.fork("main")) as session:
        turn(session, "now", input=8)
    store.create(id="empty", cwd="/work/other").close()


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu", "America/Los_Angeles"])
def test_the_totals_are_those_of_the_listing_under_every_grouping(sh, store, history, zone):
    infos = store.list(subagents=True)
    listed = sum((Counter(counts) for info in infos for counts in info.usage.values()), Counter())
    assert listed == {"input": 15, "output": 70, "cache_read": 100, "cache_write": 200}
    for by in [*GROUPINGS, "day,model --by tool"]:
        rows = stat(sh, f"--by {by}", zone)
        sums = {name: sum(row[name] for row in rows) for name in ("prompts", "tool_calls", *USAGE_COUNTS)}
        assert sums == {"prompts": 4, "tool_calls": 3, **listed}, by
    assert stat(sh, zone=zone)[0]["sessions"] == len(infos) == 4


def test_tokens_fall_on_the_local_day_of_their_request(sh, history):
    assert column(stat(sh, "--by day main sub"), "day", "input") == {"2026-03-31": 3, "2026-04-01": 4}
    nepal = stat(sh, "--by day,week,month main sub", "Asia/Kathmandu")  # its midnight is at 18:15 UTC
    assert [(row["day"], row["week"], row["month"], row["input"]) for row in nepal] == [
        ("2026-03-31", "2026-W14", "2026-03", 1),
        ("2026-04-01", "2026-W14", "2026-04", 6),
    ]


def test_a_time_filter_cuts_between_two_requests(store):
    with store.create() as session:
        for minute in 1, 2, 3, 31:
            turn(session, f"2026-04-01T10:{minute:02}Z", input=minute)
    for since, until, expected in ("10:02", "11:00", 36), ("10:00", "10:02:30", 3), ("10:15", "11:00", 31):
        [row] = store.stat(where=Filter(since=f"2026-04-01T{since}Z", until=f"2026-04-01T{until}Z"))
        assert row.input == expected


def test_a_session_that_is_open_or_has_grown_is_counted_whole(store):
    with store.create(id="s") as session:
        for _ in range(20):
            turn(session, "2026-04-01T10:00Z", input=1)
        session.append("user", "unanswered so far")
    with store.resume("s") as session:
        turn(session, "2026-04-01T10:00Z", "homemade", input=100)
        live = store.stat("model")
    assert live == store.stat("model")
    assert [(row.group["model"], row.prompts, row.input) for row in live] == [(OPUS, 20, 20), ("homemade", 2, 100)]


def test_worktrees_and_subfolders_are_one_project(sh, store, tmp_path):
    git = "git -c user.name=smith -c user.email=smith@localhost"
    sh(f"git init -q app; cd app; mkdir src; {git} commit -q --allow-empty -m one; git worktree add -q ../linked")
    for folder in "app", "app/src", "linked", "app/.claude/worktrees/gone", "home/.codex/worktrees/1f/app", "other":
        store.create(cwd=str(tmp_path / folder)).close()
    assert column(stat(sh, "--by project"), "project", "sessions") == {f"{tmp_path}/app": 5, f"{tmp_path}/other": 1}


@pytest.mark.parametrize("model", [OPUS, "claude-sonnet-4-5", "gpt-5.4", "gemini-2.5-pro", "deepseek-chat"])
def test_the_cost_is_the_librarys_for_each_request(store, model):
    expected = 0
    with store.create() as session:
        for when, read in ("2026-02-01T12:00", 900), ("2026-02-01T12:01", 300_000), ("2026-09-01T20:00", 150_000):
            turn(session, when + "Z", model, input=1000, output=500, cache_read=read, cache_write=70)
            usage = Usage(input_tokens=1070 + read, output_tokens=500, cache_read_tokens=read, cache_write_tokens=70)
            time = datetime.fromisoformat(when).replace(tzinfo=UTC)
            expected += calc_price(usage, model, genai_request_timestamp=time).total_price
    assert store.stat()[0].cost == store.stat()[0].cost == pytest.approx(float(expected))


def test_an_unknown_model_has_no_cost_and_is_named(sh, history):
    costs = column(stat(sh, "--by model"), "model", "cost")
    assert costs["homemade"] is None and costs[OPUS] > 0
    assert [(row["cost"], row["unpriced"]) for row in stat(sh)] == [(costs[OPUS], ["homemade"])]


def test_the_price_library_is_loaded_only_until_its_rates_are_cached(history, tmp_path):
    def run():
        program = [sys.executable, "-X", "importtime", "-c", "from smithlib.cli.stat import main; main()"]
        done = subprocess.run(program, capture_output=True, check=True)
        return done.stdout, b"genai_prices" in done.stderr

    table, is_loaded = run()
    assert is_loaded and run() == (table, False)
    (tmp_path / "home/.cache/smith/prices").write_bytes(b"{spoilt")
    assert run() == (table, True)


def test_a_terminal_gets_bars_and_a_total(history):
    with Terminal("smith-stat", "--by", "tool", columns=120) as terminal:
        for text in "Bash", "█" * 30, "total":
            terminal.wait_for(text)


def test_an_empty_store_has_zeros_and_an_unknown_grouping_is_one_line(sh, store):
    assert stat(sh)[0]["sessions"] == 0 and stat(sh, "--by day") == []
    done = sh("smith-stat --by day,colour", status=2)
    assert "colour" in done.stderr and "project" in done.stderr and done.stderr.count("\n") == 1
