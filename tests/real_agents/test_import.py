"""Each agent goes through large output, edits, a resume, a fork and a compaction. Its import is what the server saw."""

import json
import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations, takewhile

import pytest

from smithlib import Store
from smithlib.core.model import USAGE_COUNTS, Text, Thinking, ToolCall, ToolResult
from tests.agent.streams import Say
from tests.real_agents.driver import Driver
from tests.real_agents.drivers import DRIVERS
from tests.real_agents.requests import Request
from tests.real_agents.server import Server

PROMPTS = ["Count the rows and keep notes", "Now change the notes", "Tidy the context", "What is left to do?"]
REPLIES = ["The notes are written.", "The notes are changed.", "The context is tidy.", "Nothing is left."]
FORK_PROMPT, FORK_REPLY = "Try another way", "That way works too."
THINKING, SUMMARY = "A count will settle it.", "Rows were counted, and notes were kept."
ROWS = 30_000


@dataclass
class Story:
    """What happened. `store` was imported after every turn, and `fresh` once at the end."""

    agent: Driver
    store: Store
    fresh: Store
    session: str = ""
    fork: str = ""
    before_fork: Request | None = None
    import_messages: list = field(default_factory=list)

    @property
    def sessions(self):
        return [self.session, self.fork] if self.agent.forks else [self.session]

    def need_fork(self):
        if not self.agent.forks:
            pytest.skip(f"{self.agent.name} forks only in a terminal")

    def info(self, source_id, store=None):
        [info] = [info for info in (store or self.store).list() if info.source_id == source_id]
        return info

    def read(self, source_id, how="branch", store=None):
        reader = (store or self.store).open(self.info(source_id, store).session)
        return list(getattr(reader, how)())

    def import_now(self, store):
        self.import_messages.append(self.agent.run("sh", "-c", 'smith-import -q --dir "$0" 2>&1 || :', store.path))


@pytest.fixture(scope="module", params=[name for name, driver in DRIVERS.items() if driver.resumes])
def story(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param, numbered=False)
    with Server() as server:
        agent = DRIVERS[request.param](root, server)
        story = Story(agent, Store(root / "store"), Store(root / "fresh"))
        for _ in play(story, agent):
            story.import_now(story.store)
        story.import_now(story.fresh)
    exchanges = [{**vars(request), "reply": repr(request.reply)} for request in server.requests]
    (root / "requests.json").write_text(json.dumps(exchanges, indent=1))  # to look into a failure
    return story


def play(story, agent):
    """Pauses after each turn."""
    count = Say("I will count them.", [agent.shell(f"seq -f 'row %g of many' {ROWS}")], THINKING)
    story.session = session = agent.prompt(PROMPTS[0], count, agent.write("notes.txt", "one\ntwo\n"), REPLIES[0])
    yield
    changes = (
        *agent.reads("notes.txt"),
        agent.edit("notes.txt", "two", "three"),
        agent.edit("notes.txt", "absent", "never"),
    )
    agent.prompt(PROMPTS[1], *changes, agent.shell("echo no such target; exit 3"), REPLIES[1], resume=session)
    story.before_fork = agent.server.conversation[-1]
    yield
    if agent.forks:
        story.fork = agent.prompt(FORK_PROMPT, FORK_REPLY, resume=session, fork=True)
        yield
    agent.compact(session, SUMMARY, PROMPTS[2], REPLIES[2])
    yield
    agent.prompt(PROMPTS[3], REPLIES[3], resume=session)
    yield


def blocks(entries, type):
    return [block for entry in entries for block in entry.blocks if isinstance(block, type)]


def words(text):
    """Output that the model got wrapped in JSON is stored decoded."""
    return set(re.findall(r"[A-Za-z]{2,}|\b\d\b", text.replace("\\n", " ").replace('"output":', "")))


def typed(entries):
    return [entry.text for entry in entries if entry.kind == "user" and entry.text not in ("/compact", "/compress")]


def test_the_import_has_no_complaint_and_gives_sound_sessions(story):
    assert not any(story.import_messages)
    assert sorted(info.source_id for info in story.store.list()) == sorted(story.sessions)
    assert story.store.verify() == []


def test_the_labels_say_where_the_session_ran(story):
    info = story.info(story.session)
    assert (info.source, info.cwd) == (story.agent.source, str(story.agent.project))
    assert info.model == story.before_fork.model and info.title in (PROMPTS[0], Driver.side_text)


def test_the_user_entries_are_exactly_what_was_typed(story):
    assert typed(story.read(story.session, "entries")) == PROMPTS == typed(story.read(story.session))


def test_all_that_the_model_said_is_on_the_branch_once(story):
    replies = [entry for entry in story.read(story.session) if entry.kind == "assistant"]
    assert [block.text for block in blocks(replies, Text) if block.text in REPLIES] == REPLIES
    assert [block.text.strip() for block in blocks(replies, Thinking)] == [THINKING]


def test_the_calls_and_results_are_those_that_the_model_saw(story):
    branch = takewhile(lambda entry: entry.text != PROMPTS[2], story.read(story.session))
    branch, seen = list(branch), story.before_fork
    assert [(call.name, call.arguments) for call in blocks(branch, ToolCall)] == [
        (call.name, call.arguments) for call in seen.calls
    ]
    results = blocks(branch, ToolResult)
    assert [result.id for result in results] == [call.id for call in blocks(branch, ToolCall)]
    for result, call in zip(results[1:], seen.calls[1:], strict=True):
        sent, stored = words(seen.results[call.id].split("<system-reminder>")[0]), words(result.text)
        assert sent <= stored or (result.error and stored and stored <= sent)  # some record only an error's gist


def test_failures_are_known(story):
    results = blocks(story.read(story.session), ToolResult)[: len(story.before_fork.calls)]
    assert [result.error for result in results] == [False] * (len(results) - 2) + [True] * 2


def test_large_output_is_found_whole(story):
    for row in (f"row {number} of many" for number in (1, ROWS // 2, ROWS)):
        if story.agent.keeps_large_output or story.before_fork.says(row):
            assert story.info(story.session).session in story.agent.run("smith-grep", "-l", row)


def test_the_edits_give_the_file_as_it_is(story):
    session = story.info(story.session).session
    assert session in story.agent.run("smith-ls", "--ids", "--touched", "notes.txt")
    shown = story.agent.run("smith-diff", "--show", "notes.txt", session)
    assert shown == (story.agent.project / "notes.txt").read_text() == "one\nthree\n"


def test_the_fork_goes_on_from_the_history_of_its_origin(story):
    story.need_fork()
    branch = story.read(story.fork)
    assert typed(branch) == [*PROMPTS[:2], FORK_PROMPT]
    assert len(blocks(branch, ToolCall)) == len(story.before_fork.calls)
    assert [entry.text for entry in branch if entry.kind == "assistant"][-1] == FORK_REPLY


def test_the_effective_context_is_what_the_model_was_last_sent(story):
    last, context = story.agent.server.conversation[-1], story.read(story.session, "effective")
    said = [SUMMARY, *PROMPTS, *REPLIES[:-1]]
    assert last.says(SUMMARY) and not last.says(REPLIES[0])
    assert [text for text in said if any(text in entry.text for entry in context)] == list(filter(last.says, said))
    assert [entry.kind for entry in context if SUMMARY in entry.text] == ["compaction"]


@pytest.mark.parametrize("which", ["store", "fresh"])
def test_the_tokens_of_each_request_count_once(story, which):
    def counts(usage):
        return tuple(usage.get(name, 0) for name in USAGE_COUNTS)

    def total(rows):
        return [sum(column) for column in zip(*rows, strict=True)]

    entries = [entry for id in story.sessions for entry in story.read(id, "entries", getattr(story, which))]
    counted = Counter(counts(entry.meta.get("usage", {})) for entry in entries if not entry.meta.get("inherited"))
    del counted[counts({})]
    requests = story.agent.server.requests
    others = [request for request in requests if request.is_side or SUMMARY in request.reply.text]
    replies = Counter(counts(request.usage) for request in requests if request not in others)
    assert replies <= counted
    # An agent may not record what a title or a summary has cost, or may record several such requests as one.
    choices = (chosen for size in range(len(others) + 1) for chosen in combinations(others, size))
    assert total((counted - replies).elements()) in [total(counts(r.usage) for r in chosen) for chosen in choices]


def test_no_entry_is_bookkeeping(story):
    notes = [entry for entry in story.read(story.session, "entries") if entry.kind in ("event", "system")]
    assert [entry.text[:80] for entry in notes if '{"' in entry.text[:80]] == []


def test_importing_after_each_turn_gives_what_one_import_gives(story):
    def content(id, store):
        # Large output may come from a side file at first, and from the transcript once the agent has removed that.
        branch = story.read(id, "branch", store)
        return [(entry.kind, entry.blocks if entry.size < 100_000 else "large") for entry in branch if entry.blocks]

    for id in story.sessions:
        assert content(id, story.store) == content(id, story.fresh)


@pytest.mark.parametrize("api", ["anthropic", "openai-chat", "openai-responses"])
def test_smiths_agent_takes_over_the_calls_and_none_of_the_tools_instructions(story, server, sh, tmp_path, api):
    story.need_fork()
    shutil.copytree(story.fresh.path, tmp_path / "store")
    url = server.url if api == "anthropic" else f"{server.url}/v1"
    sh(f"smith-run --resume {story.fork} --model {api}/model --base-url {url} 'Go on'")
    [request] = server.requests
    assert [call.name for call in request.calls] == [call.name for call in story.before_fork.calls]
    assert all(map(request.says, [*PROMPTS[:2], FORK_PROMPT, FORK_REPLY]))
    sent = json.dumps(request.body)
    assert re.findall(r'(?i)(?:sandbox|plugin|skill|"you are (?!a coding agent working in)).{,80}', sent) == []
