"""Renders a comparison's cards and tables as HTML for both the page and the report, without Streamlit."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment

from rankdesk.analysis.comparison import tables
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.movers import home_movers, owner_movers
from rankdesk.analysis.forecast.verdicts import format_percent
from rankdesk.console.comparison.charts import colours_of
from rankdesk.console.widgets.home_text import home_facts, home_name
from rankdesk.console.widgets.report_frame import report_templates
from strategies.base.phrases import count_noun

TEMPLATES = Path(__file__).with_name("templates")


def render_comparison(template: str, comparison: Comparison, **values: Any) -> str:
    """Render a template with `comparison` and its strategies' colours among the variables."""
    return render_template(template, comparison=comparison, colours=colours_of(comparison), **values)


def render_template(template: str, **values: Any) -> str:
    """Render a template, named without its extension, with only the given variables."""
    return _templates().get_template(f"{template}.html").render(values)


@cache
def _templates() -> Environment:
    return report_templates(
        TEMPLATES,
        tables=tables,
        count=count_noun,
        percent=format_percent,
        home_name=home_name,
        home_facts=home_facts,
        home_movers=home_movers,
        owner_movers=owner_movers,
    )
