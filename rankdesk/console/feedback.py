"""Telling people what went wrong and what was done."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from rankdesk.console.text import plain
from rankdesk.errors import RankdeskError

PENDING = "pending_confirmations"


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show a refusal where the block stands, and go on with the rest of the page."""
    try:
        yield
    except RankdeskError as error:
        st.error(plain(error), icon=":material/error:")


@contextmanager
def attempt(name: str) -> Iterator[None]:
    """In a callback, which runs before the page, keep a refusal for `show_refusal(name)` to place."""
    try:
        yield
    except RankdeskError as error:
        st.session_state[f"refusal_{name}"] = str(error)


def show_refusal(name: str) -> None:
    if message := st.session_state.pop(f"refusal_{name}", None):
        st.error(plain(message), icon=":material/error:")


def mention(error: RankdeskError) -> None:
    """For a fault in a link, which the page goes on without."""
    st.toast(plain(error), icon=":material/error:", duration="long")


def confirm(message: str) -> None:
    """Say, in plain text, that something was done. It shows on the next run, so it survives `st.rerun`."""
    st.session_state.setdefault(PENDING, []).append(message)


def show_confirmations() -> None:
    for message in st.session_state.pop(PENDING, []):
        st.toast(plain(message), icon=":material/check_circle:")


def show_failure(error: Exception) -> bool:
    """Stand in for a traceback, which goes to the log only."""
    known = isinstance(error, RankdeskError)
    message = (
        plain(error) if known else "Something went wrong on this page. The server's log has the details."
    )
    st.error(message, icon=":material/error:")
    return True
