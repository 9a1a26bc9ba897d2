"""Compaction: on demand, before the window fills, and when the provider says that it has."""

import json

import pytest

from smithlib.agent import ProviderError
from tests.agent.server import Fail, Say


def chat(rig, exchanges):
    with rig.session.batch():
        for number in range(exchanges):
            rig.session.append("user", f"question-{number}. " + "word " * 100)
            rig.session.append("assistant", f"answer-{number}.")


def test_the_summary_replaces_old_context_and_the_file_keeps_it(rig, provider, server):
    chat(rig, 20)
    entry = rig.agent(provider).compact(focus="Mind the tests.")
    asked = json.dumps(server.summaries)
    assert entry.text == "the summary" and "question-0." in asked and "Mind the tests." in asked
    rig.open(rig.session.id)
    rig.agent(provider).prompt("next")
    assert "the summary" in server.last and "question-19." in server.last and "question-0." not in server.last
    assert all(f"question-{number}." in asked + server.last for number in range(20))
    assert len(rig.entries("user")) == 21 and entry.meta["usage"]["output"] == 7


def test_a_second_summary_builds_on_the_first(rig, provider, server):
    for text in "first summary", "second summary":
        chat(rig, 5)
        server.summary = Say(text)
        rig.agent(provider).compact()
    rig.agent(provider).prompt("next")
    assert "first summary" in json.dumps(server.summaries[-1]) and "first summary" not in server.last


def test_a_summary_too_long_for_a_smaller_model_is_summarised_again(rig, provider, server):
    rig.session.compact("word " * 10_000)
    server.window = 3000
    assert rig.agent(provider).prompt("next").stop == "done"


def test_an_empty_session_has_nothing_to_compact(rig):
    assert rig.scripted("unused").compact() is None and rig.session.count == 0


def test_a_long_turn_compacts_before_the_window_overflows(rig, provider, server):
    server.window = 4000
    server.script = [Say(calls=(("bash", {"command": "seq 1000"}),))] * 12
    assert rig.agent(provider, window=4000).prompt("count").stop == "done"
    assert 1 <= len(rig.entries("compaction")) <= 4 and not server.refusals


def test_an_overflow_is_answered_by_compacting_in_parts_that_fit(rig, provider, server):
    chat(rig, 60)
    server.window = 3000
    assert rig.agent(provider).prompt("the newest question").stop == "done"
    assert len(server.refusals) == 1 and len(server.summaries) > 1 and "the newest question" in server.last
    assert all(f"question-{number}." in json.dumps(server.summaries) + server.last for number in range(60))


def test_a_huge_history_takes_a_bounded_number_of_requests(rig, provider, server):
    chat(rig, 500)
    rig.agent(provider, window=2000).compact()
    asked = json.dumps(server.summaries)
    assert len(server.summaries) == 8 and all(text in asked for text in ("question-0.", "left out", "question-495."))


def test_a_prompt_too_long_for_the_model_is_refused_but_the_next_one_works(rig, provider, server):
    server.window = 3000
    with pytest.raises(ProviderError, match="too long for the model"):
        rig.agent(provider).prompt("word " * 10_000)
    assert rig.agent(provider).prompt("never mind").stop == "done"


@pytest.mark.parametrize("summary", [Say(), Fail(400, "no"), Say("half", ending="quiet"), Say("No.", stop="refusal")])
def test_a_failed_summary_changes_nothing(rig, provider, server, summary):
    chat(rig, 5)
    server.summary = summary
    with pytest.raises(ProviderError):
        rig.agent(provider).compact()
    assert rig.session.count == 10
