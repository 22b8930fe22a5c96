"""The Access page's view of accounts: a searchable table beside the selected account's form."""

import streamlit as st

from rankdesk.admin.accounts.account import list_accounts
from rankdesk.console.accounts.forms import account_panel, add_account_dialog, first_admin_form
from rankdesk.console.accounts.handover import show_handovers
from rankdesk.console.accounts.table import accounts_table, filter_accounts, roles_summary
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.streamlit_internals import Container
from rankdesk.console.widgets.layout import beside_panel
from rankdesk.console.widgets.linked import linked


def show_people(toolbar: Container) -> None:
    """Draw the accounts. The search box and button go in `toolbar`, the container next to the title."""
    seen = current_desk().snapshot().revision
    accounts = list_accounts(current_desk(), current_actor())
    if not accounts:
        first_admin_form()
        return

    text = st.query_params.get("find", "")
    with toolbar:
        st.text_input(
            "Find",
            placeholder="A name, an email, a role or an owner id",
            icon=":material/search:",
            label_visibility="collapsed",
            **linked("find", text),
        )
        st.button("Add an account", type="primary", icon=":material/person_add:", on_click=add_account_dialog)
    st.markdown(roles_summary(accounts))
    show_handovers()

    found = filter_accounts(accounts, text)
    if not found:
        st.info("No account matches. Clear the words to see them all.")
        return

    with beside_panel("accounts"):
        with st.container():
            selected = accounts_table(found)
        with st.container(width=400, border=True):
            account_panel(selected, seen)
