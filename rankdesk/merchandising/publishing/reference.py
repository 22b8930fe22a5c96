"""The reference of every signal and page rule, made from their settings models."""

import json
from typing import Any

from rankdesk.merchandising.publishing.settings import Setting, settings_of
from strategies.base.settings import Settings
from strategies.rules import RULE_KINDS
from strategies.signals import SIGNAL_KINDS
from strategies.values import LABELS

UNITS = {"miles": "miles", "value": "the value's unit (days for a date)"}


def signal_reference() -> str:
    """Markdown: each signal's meaning and settings, the values that a signal can read, and the rules."""
    lines = [
        "# Signals and page rules",
        "",
        "`rankdesk strategy signals` prints this page from their settings.",
    ]
    for name, kind in SIGNAL_KINDS.items():
        lines += _entry("##", name, kind)
    lines += ["", "## Values", "", "A signal can read these, and `attributes.NAME` for a kept column.", ""]
    lines += _table(["Value", "In the editor"], [[f"`{name}`", label] for name, label in LABELS.items()])
    lines += [
        "",
        "## Page rules",
        "",
        "They run in this order. [Ranking](ranking.md#page-rules) has the details.",
    ]
    for name, rule in RULE_KINDS.items():
        lines += _entry("###", name, rule)
    return "\n".join(lines) + "\n"


def _entry(level: str, name: str, kind: type[Settings]) -> list[str]:
    lines = ["", f"{level} {kind.model_config['title']} (`{name}`)", "", str(kind.__doc__)]
    rows = _rows(kind)
    return (
        [*lines, "", *_table(["Setting", "In the editor", "Default", "Allowed", "Meaning"], rows)]
        if rows
        else lines
    )


def _table(headers: list[str], rows: list[list[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows)]


def _rows(model: type[Settings], prefix: str = "") -> list[list[str]]:
    rows = []
    for setting in settings_of(model):
        field, name = model.model_fields[setting.name], prefix + setting.name
        allowed = _allowed(setting) + ("; or `null`" if setting.is_optional else "")
        rows.append([f"`{name}`", setting.title, _code(field.default), allowed, setting.description or ""])
        if setting.model:
            rows += _rows(setting.model, f"{name}.")
    return rows


def _code(value: Any) -> str:
    return f"`{value if value and isinstance(value, str) else json.dumps(value)}`"


def _allowed(setting: Setting) -> str:
    if setting.kind == "choice":
        return ", ".join(f"`{name}` ({label})" for name, label in setting.choices.items())
    kind = {
        "number": setting.allowed(),
        "whole": setting.allowed(),
        "flag": "`true` or `false`",
        "text": "text",
        "value": "one of the [values](#values)",
        "model": "the key of a [trained model](../guides/learning.md)",
        "group": "the settings below",
    }[setting.kind]
    unit = f"in {UNITS[setting.unit]}" if setting.unit else ""
    return ", ".join(filter(None, [kind, unit]))
