"""The Access page's table of accounts, with its text filter and summary."""

from collections import Counter

import pandas as pd
import streamlit as st

from rankdesk.admin.accounts.account import Account
from rankdesk.console.widgets.times import local_time
from rankdesk.core.actors import Role
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.text import fold

SELECTED_ACCOUNT_KEY = "chosen_account"
COLUMN_WIDTHS = {
    "Email or username": 210,
    "Name": 150,
    "Role": 125,
    "Owner ids": 105,
    "Status": 140,
    "Last sign-in": 130,
}


def roles_summary(accounts: list[Account]) -> str:
    """Return a Markdown sentence that counts the enabled accounts by role, then the disabled ones."""
    roles = Counter(account.role for account in accounts if not account.is_disabled)
    nouns = {role: role.label.lower() for role in Role} | {Role.SUPPORT: "support agent"}
    people = join_with_and([count_noun(roles[role], noun) for role, noun in nouns.items() if roles[role]])
    disabled = len(accounts) - roles.total()
    return f"**{people}** can sign in." + (
        f" {count_noun(disabled, 'account')} disabled." if disabled else ""
    )


def filter_accounts(accounts: list[Account], text: str) -> list[Account]:
    """Return the accounts whose table cells contain every word of `text`, ignoring case and accents."""
    words = fold(text).split()
    return [account for account in accounts if all(word in fold(" ".join(_cells(account))) for word in words)]


def accounts_table(accounts: list[Account]) -> Account:
    """Draw the accounts and return the selected one, which stays selected as other rows come and go."""
    logins = [account.login for account in accounts]
    key = f"accounts_{hash(tuple(logins))}"

    def select() -> None:
        st.session_state[SELECTED_ACCOUNT_KEY] = logins[st.session_state[key].selection.rows[0]]

    index = logins.index(login) if (login := st.session_state.get(SELECTED_ACCOUNT_KEY)) in logins else 0
    st.session_state[SELECTED_ACCOUNT_KEY] = logins[index]
    st.dataframe(
        pd.DataFrame(map(_cells, accounts), columns=list(COLUMN_WIDTHS)),
        key=key,
        on_select=select,
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [index]}},
        hide_index=True,
        row_height=32,
        height=min(540, 37 + 32 * len(accounts)),
        column_config={name: st.column_config.Column(width=width) for name, width in COLUMN_WIDTHS.items()},
    )
    return accounts[index]


def _cells(account: Account) -> tuple[str, ...]:
    last = local_time(account.signed_in_at) if account.signed_in_at else "Never"
    return account.login, account.name, account.role.label, ", ".join(account.owner_ids), account.status, last
