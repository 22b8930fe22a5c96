"""Where the pages' scripts are, for links from one page to another."""

from pathlib import Path

PAGES = Path(__file__).parents[3] / "pages"


def page_path(name: str) -> str:
    """Return the path of a page's script, as `st.Page`, `st.page_link` and `st.switch_page` take it."""
    return str(PAGES / f"{name}.py")
