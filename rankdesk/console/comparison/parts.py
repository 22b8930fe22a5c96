"""Renders a comparison's cards and tables as HTML for both the page and the report, without Streamlit."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment

from rankdesk.analysis.comparison import tables
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.movers import home_movers, owner_movers
from rankdesk.analysis.forecast.verdicts import percent
from rankdesk.console.comparison.charts import colours_of
from rankdesk.console.widgets.home_text import home_facts, home_name
from rankdesk.console.widgets.report_frame import templates_in
from strategies.base.phrases import count

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, comparison: Comparison, **values: Any) -> str:
    """Render a template with `comparison` and its strategies' colours among the variables."""
    return filled(template, comparison=comparison, colours=colours_of(comparison), **values)


def filled(template: str, **values: Any) -> str:
    """Render a template, named without its extension, with only the given variables."""
    return _templates().get_template(f"{template}.html").render(values)


@cache
def _templates() -> Environment:
    return templates_in(
        TEMPLATES,
        tables=tables,
        count=count,
        percent=percent,
        home_name=home_name,
        home_facts=home_facts,
        home_movers=home_movers,
        owner_movers=owner_movers,
    )
