"""A compact table of plain values, only as tall as its rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

ROW_HEIGHT = 30
TALL_ROW_HEIGHT = 57  # the least at which Streamlit wraps a cell's text
HEADER_HEIGHT = 35  # with the borders
COUNT = st.column_config.NumberColumn(format="localized")


def text_table(
    rows: Sequence[Mapping[str, Any]], alt: str, most_rows: int = 11, columns: Mapping[str, Any] | None = None
) -> None:
    """Draw a table that scrolls beyond `most_rows`. `columns` is Streamlit's `column_config`."""
    st.dataframe(
        pd.DataFrame(rows),
        hide_index=True,
        placeholder="",
        row_height=ROW_HEIGHT,
        height=HEADER_HEIGHT + ROW_HEIGHT * min(len(rows), most_rows),
        column_config=columns,
        alt=alt,
    )
