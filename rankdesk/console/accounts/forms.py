"""Adding and changing accounts."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from rankdesk.accounts import managing
from rankdesk.accounts.account import Account
from rankdesk.accounts.passwords import SHORTEST, temporary_password
from rankdesk.actors import Role
from rankdesk.console.access.single_sign_on import providers
from rankdesk.console.accounts.table import CHOSEN
from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.errors import RankdeskError
from strategies.phrases import count, listing

HANDOVER = "password_to_hand_over"
MOST_SUGGESTED = 5000
DUTIES = {
    Role.ADMIN: "Does everything, including accounts and keys.",
    Role.REVENUE_MANAGER: "Changes priorities, strategies, experiments and data.",
    Role.SUPPORT: "Sees why homes rank as they do, shares reports and asks for a home to be looked at.",
    Role.EXECUTIVE: "Sees rankings, priorities and figures, and changes nothing.",
    Role.OWNER: "Sees their own homes, and of the others only what a guest sees.",
}


def first_admin_form() -> None:
    st.markdown(
        "**There are no accounts, so only this machine can open the console.** "
        "Add yourself as the first admin to share it. From then on everyone signs in, here too."
    )
    with st.form("first_admin", width=440):
        login = st.text_input("Email or username", autocomplete="username")
        name = st.text_input("Name", placeholder="Optional")
        password, again = (
            st.text_input(label, type="password", autocomplete="new-password", placeholder=hint)
            for label, hint in (("Password", f"At least {SHORTEST} characters"), ("Password again", None))
        )
        if st.form_submit_button("Create the first admin", type="primary"):
            with showing_errors():
                if password != again:
                    raise RankdeskError("The two passwords are not the same.")
                managing.create_account(
                    current_desk(), current_actor(), login, Role.ADMIN, password, name=name
                )
                st.success("Created. Taking you to sign in.")


@st.dialog("Add an account")
def add_account_dialog() -> None:
    login = st.text_input("Email or username", autocomplete="off")
    name = st.text_input("Name", placeholder="Optional", autocomplete="off")
    role, owner_ids = _role_fields("new", Role.SUPPORT, ())
    no_password = bool(providers()) and st.toggle("Single sign-on only, with no password", True)
    if st.button("Add", type="primary"):
        password = None if no_password else temporary_password()
        with showing_errors():
            account = managing.create_account(
                current_desk(),
                current_actor(),
                login,
                role,
                password,
                name=name,
                owner_ids=owner_ids,
                temporary=True,
            )
            st.session_state[CHOSEN] = account.login
            _done(f"Added {account.login}.", account, password)


def show_handover() -> None:
    if HANDOVER not in st.session_state:
        return
    login, password = st.session_state[HANDOVER]
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**Give {plain(login)} this temporary password.** They choose their own on signing in. "
            "It cannot be shown again.",
            width="content",
        )
        st.code(password, language=None, width=230)
        st.button("Done", on_click=st.session_state.pop, args=[HANDOVER, None])


def account_panel(account: Account) -> None:
    desk, actor = current_desk(), current_actor()
    is_own = account.login == actor.name
    badges = " :gray-badge[You]" * is_own + " :red-badge[Disabled]" * account.is_disabled
    st.markdown(f"**{plain(account.login)}**{badges}")
    # The fields start again from what is stored whenever someone changes it.
    key = repr((account.actor, account.name))
    name = st.text_input("Name", account.name, key=f"name {key}", autocomplete="off")
    role, owner_ids = _role_fields(key, account.role, account.owner_ids)
    with showing_errors():
        if st.button("Save", type="primary", key=f"save {key}"):
            managing.change_account(desk, actor, account.login, name=name, role=role, owner_ids=owner_ids)
            _done(f"Saved {account.login}.")
    if is_own:
        st.caption("To change your own password, click your name at the top right.")
        return
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("Reset password", icon=":material/key:"):
            _reset_dialog(account)
        verb, icon = ("Enable", "check_circle") if account.is_disabled else ("Disable", "block")
        switched = st.button(verb, icon=f":material/{icon}:", key=f"{verb} {key}")
        if st.button("Remove", icon=":material/delete:"):
            _remove_dialog(account)
    if switched:
        with showing_errors():
            managing.set_disabled(desk, actor, account.login, not account.is_disabled)
            _done(f"{verb}d {account.login}.")


@st.dialog("Reset this password?")
def _reset_dialog(account: Account) -> None:
    st.markdown(
        f"**{plain(account.login)}** is signed out everywhere, and you get a temporary password for them."
    )
    if st.button("Reset", type="primary"):
        password = temporary_password()
        with showing_errors():
            managing.reset_password(current_desk(), current_actor(), account.login, password, temporary=True)
            _done(f"Reset the password of {account.login}.", account, password)


@st.dialog("Remove this account?")
def _remove_dialog(account: Account) -> None:
    st.markdown(f"**{plain(account.login)}** can no longer sign in. What they changed stays in the history.")
    if st.button("Remove for good", type="primary"):
        with showing_errors():
            managing.remove_account(current_desk(), current_actor(), account.login)
            _done(f"Removed {account.login}.")


def _role_fields(key: str, role: Role, owner_ids: Sequence[str]) -> tuple[Role, list[str]]:
    roles = list(Role)
    role = st.selectbox(
        "Role", roles, roles.index(role), format_func=lambda one: one.label, key=f"role {key}"
    )
    st.caption(DUTIES[role])
    if role is not Role.OWNER:
        return role, []
    owners = current_desk().snapshot().catalog.homes["owner_id"][:]
    known = sorted(set(filter(None, owners)))
    chosen = st.multiselect(
        "Owner ids",
        list(dict.fromkeys([*owner_ids, *(known if len(known) <= MOST_SUGGESTED else ())])),
        owner_ids,
        key=f"owners {key}",
        placeholder="As in the imported homes",
        accept_new_options=True,
        select_all=False,
    )
    if chosen:
        homes = {one: int(np.count_nonzero(owners == one)) for one in chosen}
        unknown = [one for one, number in homes.items() if not number]
        warning = f" No home has the owner id {listing(unknown)} yet." if unknown else ""
        st.caption(plain(f"They see {count(sum(homes.values()), 'home')} as their own.{warning}"))
    return role, chosen


def _done(message: str, account: Account | None = None, password: str | None = None) -> None:
    if account and password:
        st.session_state[HANDOVER] = (account.login, password)
    else:
        confirm(message)
    st.rerun()
