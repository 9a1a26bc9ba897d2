"""Masking of drafts and JSON values."""

import pytest

from smithlib.core import limits
from smithlib.core.errors import InputError
from smithlib.core.model import Draft, Image, Masked, Text, Thinking, ToolCall, ToolResult
from smithlib.masking import Masker
from tests.masking.examples import GITHUB, KEY_LINES, PASSWORD, noise

masker = Masker({})
HIDDEN = "[masked:github-token]"


@pytest.mark.parametrize(
    "make",
    [
        lambda text: ([Text(text)], {}),
        lambda text: ([Thinking(text)], {}),
        lambda text: ([ToolCall(text, "bash", None)], {}),
        lambda text: ([ToolCall("1", text, None)], {}),
        lambda text: ([ToolCall("1", "bash", {"a": [1, {text: text}]})], {}),
        lambda text: ([ToolResult(text, "", True)], {}),
        lambda text: ([ToolResult("1", text)], {}),
        lambda text: ([Image(text, b"")], {}),
        lambda text: ([], {"note": [text]}),
    ],
)
def test_every_part_of_a_draft_is_masked(make):
    assert masker.draft(Draft("tool", *make(GITHUB))) == Masked("tool", *make(HIDDEN))


def test_a_clean_draft_is_not_rebuilt():
    draft = Draft("user", [Text("hello")], {"model": "mock"})
    assert masker.draft(draft).blocks is draft.blocks


def test_only_thinking_that_changed_loses_its_signature():
    blocks = [Thinking("clean", GITHUB), Image("image/png", GITHUB.encode()), Thinking(GITHUB, "signed")]
    assert masker.draft(Draft("assistant", blocks)).blocks == [*blocks[:2], Thinking(HIDDEN)]


def test_a_string_under_a_secret_key_is_an_assignment():
    value = {"password": "swordfish", "headers": {"Authorization": "Bearer " + PASSWORD}, "user": "swordfish"}
    assert masker.value(value) == {
        "password": "[masked:password]",
        "headers": {"Authorization": "Bearer [masked:authorization]"},
        "user": "swordfish",
    }
    assert value["password"] == "swordfish"


def test_keys_that_become_alike_keep_their_values():
    assert masker.value({GITHUB: 1, GITHUB[:4] + noise(36): 2}) == {HIDDEN: 1, HIDDEN + "#2": 2}


def test_a_key_block_spread_over_a_list_is_masked():
    masked = masker.value(["before", *("+" + line for line in KEY_LINES), "after"])
    assert masked == ["before", "+[masked:private-key]", *["[masked:private-key]"] * 7, "after"]


def test_nesting_is_refused_just_past_the_limit():
    value = GITHUB
    for _ in range(limits.NESTING):
        value = [value]
    assert HIDDEN in str(masker.value(value))
    with pytest.raises(InputError, match="nested"):
        masker.value([value])
