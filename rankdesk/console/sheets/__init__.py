"""The frame of every report: one page that prints well and needs nothing else. It knows no Streamlit."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from strategies.phrases import long_date

SCRIPT = "document.querySelector('button').onclick = () => print()"


def templates_in(folder: Path, **shared: Any) -> Environment:
    """Templates that can extend "sheet.html". All that they are given is escaped."""
    loader = FileSystemLoader([folder, Path(__file__).parent])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.globals |= {"long_date": long_date, "script": SCRIPT} | shared
    return environment


def picture(specification: dict[str, Any], rows: list[dict[str, Any]], width: int, height: int) -> str:
    """A Vega-Lite chart as the address of an image."""
    import vl_convert

    config = {"view": {"stroke": None}, "axis": {"gridColor": "#eee"}}
    whole = specification | {"width": width, "height": height, "config": config, "data": {"values": rows}}
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(vl_convert.vegalite_to_svg(whole).encode()).decode()}"
    )
