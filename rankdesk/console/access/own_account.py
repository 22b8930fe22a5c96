"""The account menu at the right of the header: who is signed in, changing the password and signing out."""

import streamlit as st

from rankdesk.admin.accounts.account import Account
from rankdesk.console.access.screens import templates
from rankdesk.console.widgets.text import plain


def own_account_menu(account: Account) -> None:
    label = plain(account.name or account.login.partition("@")[0])
    with st.container(key="own_account", width="content"):
        menu = st.popover(label, icon=":material/account_circle:", type="tertiary", wrap=False)
        menu.html(templates().get_template("own_account.html").render(account=account))
