"""Generate the Markdown reference of every signal and page rule from their settings models."""

import json
from typing import Any

from rankdesk.merchandising.publishing.settings import Setting, settings_of
from strategies.base.settings import Settings
from strategies.rules import RULE_KINDS
from strategies.signals import SIGNAL_KINDS
from strategies.values import VALUE_LABELS

UNITS = {"miles": "miles", "value": "the value's unit (days for a date)"}
INTRODUCTION = """\
# Signals and page rules

This page lists every signal and page rule that a strategy can use, with its settings. A signal gives each
home points, and a home's score is the sum of its points. A page rule then hides or moves some homes.

For example, these settings give each home its priority plus up to 40 points for its capacity, and hide a
home whose availability was last confirmed over 14 days ago:

```json
{
  "signals": [{"kind": "priority"}, {"kind": "capacity", "weight": 40}],
  "rules": [{"kind": "stale", "days": 14}]
}
```

Each heading below gives the name in the editor, then the `kind` to write in the `settings` of a
[strategy file](../guides/strategies.md). A setting that you leave out takes its default.

`rankdesk strategy signals` prints this page.
"""
VALUES = """\
A value is a number or a date that a home has. A signal's `field` setting names one of these, or
`attributes.NAME` for an extra column that was kept when the homes were imported."""


def signal_reference() -> str:
    """Return the text of docs/reference/signals.md: the signals, the values they can read, and the rules."""
    lines = INTRODUCTION.splitlines()
    for name, kind in SIGNAL_KINDS.items():
        lines += _section("##", name, kind)
    lines += ["", "## Values", "", VALUES, ""]
    lines += _table(
        ["Value", "In the editor"], [[f"`{name}`", label] for name, label in VALUE_LABELS.items()]
    )
    lines += [
        "",
        "## Page rules",
        "",
        "Page rules always run in the order below. [Ranking](ranking.md#page-rules) has the details.",
    ]
    for name, rule in RULE_KINDS.items():
        lines += _section("###", name, rule)
    return "\n".join(lines) + "\n"


def _section(level: str, name: str, kind: type[Settings]) -> list[str]:
    lines = ["", f"{level} {kind.model_config['title']} (`{name}`)", "", str(kind.__doc__)]
    rows = _setting_rows(kind)
    return (
        [*lines, "", *_table(["Setting", "In the editor", "Default", "Allowed", "Meaning"], rows)]
        if rows
        else lines
    )


def _table(headers: list[str], rows: list[list[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows)]


def _setting_rows(model: type[Settings], prefix: str = "") -> list[list[str]]:
    rows = []
    for setting in settings_of(model):
        field, name = model.model_fields[setting.name], prefix + setting.name
        allowed = _allowed_text(setting) + ("; or `null`" if setting.is_optional else "")
        rows.append(
            [f"`{name}`", setting.title, _inline_code(field.default), allowed, setting.description or ""]
        )
        if setting.model:
            rows += _setting_rows(setting.model, f"{name}.")
    return rows


def _inline_code(value: Any) -> str:
    return f"`{value if value and isinstance(value, str) else json.dumps(value)}`"


def _allowed_text(setting: Setting) -> str:
    if setting.kind == "choice":
        return ", ".join(f"`{name}` ({label})" for name, label in setting.choices.items())
    kind = {
        "number": setting.describe_range(),
        "whole": setting.describe_range(),
        "flag": "`true` or `false`",
        "text": "text",
        "value": "one of the [values](#values)",
        "model": "the key of a [trained model](../guides/learning.md)",
        "group": "the settings below",
    }[setting.kind]
    unit = f"in {UNITS[setting.unit]}" if setting.unit else ""
    return ", ".join(filter(None, [kind, unit]))
