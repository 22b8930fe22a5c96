"""Error boxes and toasts that tell people what went wrong and what was saved."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import streamlit as st

from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError, for_page

PENDING_KEY = "pending_messages"


class Message(NamedTuple):
    """A toast that is still to be shown, in plain text."""

    text: str
    is_refusal: bool = False


def show_error(error: RankdeskError) -> None:
    st.error(plain(for_page(error)), icon=":material/error:")


@contextmanager
def showing_errors() -> Iterator[None]:
    """Catch a `RankdeskError` in the block, show it there, and go on with the rest of the page."""
    try:
        yield
    except RankdeskError as error:
        show_error(error)


def toast_error(error: RankdeskError) -> None:
    """Show an error as a toast, for a bad URL parameter that the page can go on without."""
    st.toast(plain(for_page(error)), icon=":material/error:", duration="long")


def pending_messages() -> list[Message]:
    """Return the session's queue of toasts. Append to it to have one shown by `show_messages`."""
    messages: list[Message] = st.session_state.setdefault(PENDING_KEY, [])
    return messages


def show_messages() -> None:
    """Show the queued toasts and empty the queue. A refusal stays on screen until it is dismissed."""
    messages = pending_messages()
    for message in list(messages):
        if message.is_refusal:
            st.toast(plain(message.text), icon=":material/error:", duration="infinite")
        else:
            st.toast(plain(message.text), icon=":material/check_circle:")
        with suppress(ValueError):  # only now, since the run may be stopped before the toast
            messages.remove(message)


def show_uncaught_error(error: Exception) -> bool:
    """Show an uncaught error in place of its traceback, which goes to the log only.

    This is Streamlit's `on_script_error` handler. Returning True suppresses Streamlit's own display.
    """
    unknown = RankdeskError("Something went wrong on this page. The server's log has the details.")
    show_error(error if isinstance(error, RankdeskError) else unknown)
    return True
