"""The frame of every report: one page that prints well and needs nothing else. It knows no Streamlit."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from strategies.base.phrases import long_date

SCRIPT = "document.querySelector('button').onclick = () => print()"
# A picture cannot follow the page's colours, so it has those that read on white and on black.
INK, FAINT = "#707d83", "rgba(112, 125, 131, 0.2)"
LOOK = {
    "background": None,
    "view": {"stroke": None},
    "axis": {"gridColor": FAINT}
    | dict.fromkeys(("domainColor", "tickColor", "labelColor", "titleColor"), INK),
}


def templates_in(folder: Path, **shared: Any) -> Environment:
    """Templates that can extend "sheet.html". All that they are given is escaped."""
    loader = FileSystemLoader([folder, Path(__file__).parent])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.globals |= {"long_date": long_date, "script": SCRIPT} | shared
    return environment


def picture(specification: dict[str, Any], rows: list[dict[str, Any]], width: int, height: int) -> str:
    """A Vega-Lite chart as the address of an image."""
    import vl_convert

    whole = specification | {"width": width, "height": height, "config": LOOK, "data": {"values": rows}}
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(vl_convert.vegalite_to_svg(whole).encode()).decode()}"
    )
