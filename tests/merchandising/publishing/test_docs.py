import re
from pathlib import Path

from rankdesk.merchandising.publishing.files import read_file
from strategies.strategy import Strategy

DOCS = Path(__file__).parents[3] / "docs"


def test_the_page_of_signals_is_what_their_settings_say(command):
    printed = command("strategy", "signals").out
    assert "| `decay` | Share left by then | `0.5` | a number, above 0 and below 1 |" in printed
    assert printed == (DOCS / "reference/signals.md").read_text("utf-8"), (
        "rankdesk strategy signals > docs/reference/signals.md"
    )


def test_the_example_file_can_be_imported():
    (example,) = re.findall(r"```json\n(.*?)```", (DOCS / "guides/strategies.md").read_text("utf-8"), re.S)
    assert read_file(example.encode()).settings.onion.takes == [3, 10, 10]


def test_the_example_on_the_page_of_signals_is_a_strategy():
    (example,) = re.findall(r"```json\n(.*?)```", (DOCS / "reference/signals.md").read_text("utf-8"), re.S)
    assert Strategy.model_validate_json(example).rules[0].days == 14
