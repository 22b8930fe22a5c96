"""Pages speak plainly, and commands name their options."""

import re

import pytest

from rankdesk.core.errors import RankdeskError, command_hint, for_page
from rankdesk.search.searches import parse_search


def test_a_page_leaves_out_what_only_a_command_can_use():
    how = command_hint("rankdesk jobs run --market 'Rome (centro)'")
    message = f"Choose one{command_hint('--column id=HEADER')}, or run it{how}. Then wait (a little)."
    assert "--market 'Rome (centro)'" in message
    assert for_page(RankdeskError(message)) == "Choose one, or run it. Then wait (a little)."


def test_a_page_words_a_refused_value_as_a_sentence():
    with pytest.raises(RankdeskError, match="max_price: should be at least 0, not '-5'") as refusal:
        parse_search(market="Rome", max_price=-5, guests="many")
    assert sorted(re.split(r"(?<=\.) ", for_page(refusal.value))) == [
        "The guests should be a whole number, not 'many'.",
        "The max price should be at least 0, not '-5'.",
    ]
