"""The result map: a Streamlit component that shows a ranked list beside a clustered map."""

from rankdesk.console.widgets.result_map.component import result_map
from rankdesk.console.widgets.result_map.routes import ROUTES

__all__ = ["ROUTES", "result_map"]
