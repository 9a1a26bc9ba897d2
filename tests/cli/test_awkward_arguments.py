"""Arguments that are almost right are understood or refused, never misread."""

from datetime import date

import pytest

from smithlib.errors import InputError
from smithlib.filters import Filter


def test_one_string_is_not_scrubbed_letter_by_letter(history):
    with pytest.raises(InputError, match="as a list"):
        history.scrub("review", "careful")
    with history.open("review") as reader:
        assert reader.entry(1).text == "Be careful."


def test_a_date_stands_for_its_whole_day(history):
    day = date(2026, 6, 10)
    assert [info.name for info in history.list(where=Filter(since=day, until=day))] == ["build"]


def test_seconds_are_not_taken_for_a_time():
    with pytest.raises(InputError, match="milliseconds"):
        Filter(since=1_780_000_000.5)


def test_refs_may_end_in_carriage_returns(sh, history):
    assert sh("smith-cat --json", input="review:1\rreview:2\r").stdout.count("\n") == 2
