"""The base template and chart images of printable, self-contained HTML reports. It uses no Streamlit."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from strategies.base.phrases import long_date

SCRIPT = "document.querySelector('button').onclick = () => print()"
# An image cannot inherit the page's colours, so charts use greys that are legible on white and on black.
AXIS_COLOUR, GRID_COLOUR = "#707d83", "rgba(112, 125, 131, 0.2)"
CHART_CONFIG = {
    "background": None,
    "view": {"stroke": None},
    "axis": {"gridColor": GRID_COLOUR}
    | dict.fromkeys(("domainColor", "tickColor", "labelColor", "titleColor"), AXIS_COLOUR),
}


def report_templates(folder: Path, **shared: Any) -> Environment:
    """Return an autoescaping Jinja environment for `folder`, whose templates can extend "sheet.html".

    `shared` become globals of every template.
    """
    loader = FileSystemLoader([folder, Path(__file__).parent])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.globals |= {"long_date": long_date, "script": SCRIPT} | shared
    return environment


def chart_data_url(specification: dict[str, Any], rows: list[dict[str, Any]], width: int, height: int) -> str:
    """Render a Vega-Lite chart of `rows` to SVG, and return it as a data URL."""
    import vl_convert

    chart = specification | {
        "width": width,
        "height": height,
        "config": CHART_CONFIG,
        "data": {"values": rows},
    }
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(vl_convert.vegalite_to_svg(chart).encode()).decode()}"
    )
