"""Who may sign in, and in which role."""

import streamlit as st

from rankdesk.accounts.account import list_accounts
from rankdesk.console.accounts.forms import account_panel, add_account_dialog, first_admin_form, show_handover
from rankdesk.console.accounts.table import accounts_table, matching, roles_summary
from rankdesk.console.linked import linked
from rankdesk.console.session import current_actor, current_desk

accounts = list_accounts(current_desk(), current_actor())
if not accounts:
    st.title("Accounts", anchor=False)
    first_admin_form()
    st.stop()

text = st.query_params.get("find", "")
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Accounts", anchor=False, width="content")
    st.text_input(
        "Find",
        placeholder="A name, an email, a role or an owner id",
        icon=":material/search:",
        label_visibility="collapsed",
        **linked("find", text),
    )
    if st.button("Add an account", type="primary", icon=":material/person_add:"):
        add_account_dialog()
st.markdown(roles_summary(accounts))
show_handover()

found = matching(accounts, text)
if not found:
    st.info("No account matches. Clear the words to see them all.")
    st.stop()

with st.container(horizontal=True, wrap=False):
    with st.container():
        chosen = accounts_table(found)
    with st.container(width=400, border=True):
        account_panel(chosen)
