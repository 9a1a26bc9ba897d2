"""Reading within a budget, and in brief: for agents and pipes."""

import json
import re

import pytest

from smithlib import InputError, Store, Text, Thinking, ToolCall, ToolResult
from tests.observer.watching import WatchedDisk
from tests.observer.writers import damage

TURNS = 30


@pytest.fixture
def long(store):
    """Session `s`, in which entry 4n-3 is prompt n, followed by a call, its result and a reply."""
    with store.create(id="s", cwd="/work") as session, session.batch():
        for turn in range(1, TURNS + 1):
            session.append("user", f"prompt {turn}." + " opening" * 2000 * (turn == 1), time=0)
            call = ToolCall(str(turn), "Write", {"file_path": f"/work/{turn}.py", "content": "code\n" * 300})
            session.append("assistant", [Thinking("hmm"), call], time=0)
            session.append("tool", [ToolResult(str(turn), f"result {turn}.\n" + "界 output\n" * 300)], time=0)
            session.append("assistant", [Text(f"reply {turn}. " + "word " * 60)], time=0)
    return store


def test_brief_has_the_conversation_and_a_line_for_each_call(long, sh):
    assert sh("smith-cat --brief s:5-8").stdout == (
        "s:5  user  1970-01-01 00:00:00\n  prompt 2.\n\n"
        "s:6  → Write  2.py\n"
        f"s:8  assistant  1970-01-01 00:00:00\n  reply 2. {'word ' * 60}\n\n"
    )
    (block,) = json.loads(sh("smith-cat --brief --json s:6-7").stdout)["blocks"]
    assert block["arguments"] == {"summary": "2.py"}
    for format in "pretty", "markdown", "html":
        output = long.read("s", brief=True, format=format)
        assert "30.py" in output and "reply 30." in output and not re.search("hmm|result 1|code\n", output)


def test_injected_text_does_not_use_up_the_context_of_brief_output(store, sh):
    with store.create(id="asked") as session:
        for kind in "user", "system", "system", "assistant", "user":
            session.append(kind, f"{kind} {session.count + 1}", meta={"injected": kind == "system"})
    assert sh("smith-cat --brief --format raw -C 1 asked:1").stdout == "user 1\nassistant 4\n"
    assert store.read("asked:4", brief=True, context=1, format="raw") == "user 1\nassistant 4\nuser 5\n"
    assert sh("smith-cat --format raw -C 1 asked:1").stdout == "user 1\nsystem 2\n"


def test_brief_gives_one_line_of_a_result_that_was_named(long):
    lines = long.read("s:7", brief=True).splitlines()
    assert len(lines) == 3 and lines[1].startswith("  result 2. 界 output")


@pytest.mark.parametrize("format", ["text", "json", "markdown", "html", "pretty", "raw"])
@pytest.mark.parametrize("brief", [False, True])
def test_the_output_fits_and_uses_its_budget(long, format, brief):
    least = 4500 if format == "html" else 0  # for its style sheet
    for budget in least + 300, least + 2000, least + 9000:
        size = len(long.read("s", format=format, brief=brief, budget=budget).encode())
        assert budget - 700 < size <= budget
    assert long.read("s:5", format=format, budget=9000) == long.read("s:5", format=format)


def test_what_fits_is_printed_as_it_is(long):
    whole = long.read("s")
    assert long.read("s", budget=len(whole.encode())) == whole


@pytest.mark.parametrize("budget", [100, 1500, 20_000])
def test_every_entry_is_either_shown_or_named_in_a_gap(long, sh, budget):
    numbers = []
    for line in sh(f"smith-cat --json --budget {budget} s").stdout.splitlines():
        first, _, last = json.loads(line)["ref"].removeprefix("s:").partition("-")
        numbers += range(int(first), int(last or first) + 1)
    assert numbers == [*range(1, 4 * TURNS + 1)]


def test_what_matters_most_is_kept_first(long):
    def kept(budget):
        return set(re.findall(r"(?:prompt|reply|result) \d+", long.read(["s", "s:59"], budget=budget)))

    named = len(long.read("s:59").encode())
    assert kept(named + 60) == {"result 15"}
    assert {"result 15", "prompt 1", "reply 30"} <= kept(named + 1200) and "reply 29" not in kept(named + 1200)
    assert {f"prompt {turn}" for turn in range(1, TURNS + 1)} <= kept(named + 9000)
    assert long.read("s:59") in long.read(["s", "s:59"], budget=named + 100)


def test_sessions_past_the_budget_are_counted(store, sh):
    for number in range(80):
        with store.create(id=f"s{number:02}", created=0) as session:
            session.append("user", "words " * 100, time=100 - number)
    output = sh("smith-ls --ids | smith-cat --budget 1k").stdout
    shown = len({*re.findall(r"(s\d\d):1", output)})
    assert len(output) <= 1000 and "words" in output
    assert output.endswith(f"[left out: s{shown:02} and {79 - shown} more sessions]\n\n")
    assert sh("smith-ls --ids | smith-cat --budget 1M").stdout == sh("smith-ls --ids | smith-cat").stdout


def test_a_budget_reads_little_of_a_large_session(store):
    with store.create(id="s") as session, session.batch():
        for number in range(4000):
            session.append("tool" if number % 500 else "user", "some output\n" * 400)
    disk = WatchedDisk()
    Store(store.path, disk=disk).read("s", budget=4000)
    assert disk.bytes_read < 4000 * 4800 / 10


def test_failures_are_reported_once_and_the_rest_is_printed(long, sh):
    damage(long.info("s"), "prompt 30.")
    done = sh("smith-cat --budget 3000 absent s", status=2)
    assert len(done.stderr.splitlines()) == 2 and "s:117: damaged" in done.stderr and "reply 30." in done.stdout


@pytest.mark.parametrize("options", [{"budget": 5}, {"budget": -1}, {"format": "pdf"}, {"kinds": ["prompt"]}])
def test_what_cannot_be_done_is_refused(long, options):
    with pytest.raises(InputError):
        long.read("s", **options)
