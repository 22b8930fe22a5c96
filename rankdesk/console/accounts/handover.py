"""Shows each temporary password on the Access page until an admin has passed it on to its user."""

from typing import NamedTuple

import streamlit as st

from rankdesk.admin.accounts.managing import password_changed_by
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.layout import card
from rankdesk.console.widgets.text import plain


class Handover(NamedTuple):
    """A temporary password that has yet to be passed on, and a revision at which it was valid."""

    password: str
    revision: int


def pending_handovers() -> dict[str, Handover]:
    """Return this browser tab's pending handovers by login. Changes to the dict are kept."""
    handovers: dict[str, Handover] = st.session_state.setdefault("passwords_to_hand_over", {})
    return handovers


def show_handovers() -> None:
    """Show each pending password, or a notice if someone has changed its account since."""
    handovers = pending_handovers()

    def dismiss(login: str) -> None:
        handovers.pop(login, None)

    for login, handover in list(handovers.items()):
        with card():
            if changer := password_changed_by(current_desk(), current_actor(), login, handover.revision):
                st.markdown(
                    f"**The temporary password for {plain(login)} no longer works,** because "
                    f"{plain(changer)} has since changed the account.",
                    width="content",
                )
            else:
                st.markdown(
                    f"**Give {plain(login)} this temporary password.** They choose their own on signing in. "
                    "It cannot be shown again.",
                    width="content",
                )
                st.code(handover.password, language=None, width=230)
            st.button("Done", key=f"handed over {login}", on_click=dismiss, args=[login])
