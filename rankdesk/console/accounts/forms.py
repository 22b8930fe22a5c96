"""The Access page's forms that add, edit, disable and remove accounts and reset their passwords."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import streamlit as st

from rankdesk.admin.accounts import managing
from rankdesk.admin.accounts.account import Account
from rankdesk.admin.accounts.passwords import MIN_PASSWORD_LENGTH, temporary_password
from rankdesk.console.access.single_sign_on import providers
from rankdesk.console.accounts.handover import Handover, pending_handovers
from rankdesk.console.accounts.table import SELECTED_ACCOUNT_KEY
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, WriteResult, dialog, page_form, write_button
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Role
from rankdesk.core.errors import RankdeskError
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.text import without_invisible

LOGIN, OWNER_IDS, NO_PASSWORD = "Email or username", "Owner ids", "Single sign-on only, with no password"
MAX_SUGGESTED_OWNERS = 5000
ROLE_DESCRIPTIONS = {
    Role.ADMIN: "Does everything, including accounts and keys.",
    Role.REVENUE_MANAGER: "Changes priorities, strategies, experiments and data.",
    Role.SUPPORT: "Sees why homes rank as they do, shares reports and asks for a home to be looked at.",
    Role.EXECUTIVE: "Sees rankings, priorities and figures, and changes nothing.",
    Role.OWNER: "Sees their own homes, and of the others only what a guest sees.",
}


def first_admin_form() -> None:
    """Draw the form that creates the first admin, shown while there are no accounts."""
    st.markdown(
        "**There are no accounts, so only this machine can open the console.** "
        "Add yourself as the first admin to share it. From then on everyone signs in, here too."
    )
    form = page_form("first admin")

    def save() -> str:
        if form["Password"] != form["Password again"]:
            raise RankdeskError("The two passwords are not the same.")
        managing.create_account(
            current_desk(), current_actor(), form[LOGIN], Role.ADMIN, form["Password"], name=form["Name"]
        )
        return "Created. Taking you to sign in."

    with form.batched(border=True, width=440):
        form.field(st.text_input, LOGIN, autocomplete="username")
        form.field(st.text_input, "Name", placeholder="Optional")
        for label, hint in (
            ("Password", f"At least {MIN_PASSWORD_LENGTH} characters"),
            ("Password again", None),
        ):
            form.field(st.text_input, label, type="password", autocomplete="new-password", placeholder=hint)
        form.submit("Create the first admin", save)
    form.show_refusal()


@dialog("Add an account")
def add_account_dialog(form: Form) -> None:
    """Add an account, with a temporary password unless it uses only single sign-on."""
    handovers = pending_handovers()

    def save() -> WriteResult[str]:
        desk = current_desk()
        password = None if form.values.get(NO_PASSWORD) else temporary_password()
        account = managing.create_account(
            desk,
            current_actor(),
            form[LOGIN],
            form["Role"],
            password,
            name=form["Name"],
            owner_ids=_owner_ids(form),
            temporary=True,
        )
        if password is None:
            return WriteResult(account.login, f"Added {account.login}.")
        handovers[account.login] = Handover(password, desk.snapshot().revision)
        return WriteResult(account.login)

    form.field(st.text_input, LOGIN, autocomplete="off", required=True)
    form.field(st.text_input, "Name", placeholder="Optional", autocomplete="off")
    _role_fields(form, Role.SUPPORT, ())
    if providers():
        form.field(st.toggle, NO_PASSWORD, True)
    form.submit("Add", save, then=_select_added)


def _select_added(login: str) -> None:
    st.session_state[SELECTED_ACCOUNT_KEY] = login
    update_link({"find": None})


def account_panel(account: Account, seen: int) -> None:
    """Draw the form and buttons that edit an account. `seen` is a revision from before it was read."""
    desk, actor, login = current_desk(), current_actor(), account.login
    is_self = login == actor.name
    badges = " :gray-badge[You]" if is_self else ""
    badges += " :red-badge[Disabled]" if account.is_disabled else ""
    st.markdown(f"**{plain(login)}**{badges}")
    form = page_form("account", login, seen=seen)

    def save() -> str:
        edits: dict[str, Any] = {"name": form.edits.get("Name")}
        if form.edits.keys() & {"Role", OWNER_IDS}:
            edits |= {"role": form["Role"], "owner_ids": _owner_ids(form)}
        managing.change_account(desk, actor, login, **edits, seen=form.seen)
        return f"Saved {login}."

    form.field(st.text_input, "Name", account.name, autocomplete="off")
    _role_fields(form, account.role, account.owner_ids)
    form.submit("Save", save, override="Replace theirs")
    form.show_refusal()
    if is_self:
        st.caption("To change your own password, click your name at the top right.")
    else:
        _action_buttons(account, seen)


def _action_buttons(account: Account, seen: int) -> None:
    login = account.login
    verb, icon = ("Enable", "check_circle") if account.is_disabled else ("Disable", "block")

    def toggle_disabled() -> str:
        managing.set_disabled(current_desk(), current_actor(), login, not account.is_disabled, seen=seen)
        return f"{verb}d {login}."

    def dialog_arguments(name: str, open_dialog: Callable[[str, int], None]) -> dict[str, Any]:
        return {"key": f"{name} {login}", "on_click": open_dialog, "args": [login, seen]}

    with st.container(horizontal=True, gap="xsmall"):
        st.button("Reset password", icon=":material/key:", **dialog_arguments("reset", _reset_dialog))
        write_button(verb, toggle_disabled, verb, login, icon=f":material/{icon}:")
        st.button("Remove", icon=":material/delete:", **dialog_arguments("remove", _remove_dialog))


@dialog("Reset this password?")
def _reset_dialog(form: Form, login: str, seen: int) -> None:
    desk, handovers = current_desk(), pending_handovers()

    def reset() -> None:
        password = temporary_password()
        managing.reset_password(desk, current_actor(), login, password, temporary=True, seen=seen)
        handovers[login] = Handover(password, desk.snapshot().revision)

    st.markdown(f"**{plain(login)}** is signed out everywhere, and you get a temporary password for them.")
    form.submit("Reset", reset)


@dialog("Remove this account?")
def _remove_dialog(form: Form, login: str, seen: int) -> None:
    def remove() -> str:
        managing.remove_account(current_desk(), current_actor(), login, seen=seen)
        return f"Removed {login}."

    st.markdown(f"**{plain(login)}** can no longer sign in. What they changed stays in the history.")
    form.submit("Remove for good", remove)


def _role_fields(form: Form, role: Role, owner_ids: Sequence[str]) -> None:
    form.field(st.selectbox, "Role", role, labels={option: option.label for option in Role})
    st.caption(ROLE_DESCRIPTIONS[form["Role"]])
    if form["Role"] != Role.OWNER:
        return
    owners = current_desk().snapshot().catalog.homes["owner_id"][:]
    known = sorted(set(filter(None, owners)))
    form.field(
        st.multiselect,
        OWNER_IDS,
        owner_ids,
        labels=[*owner_ids, *(known if len(known) <= MAX_SUGGESTED_OWNERS else ())],
        placeholder="As in the imported homes",
        accept_new_options=True,
        select_all=False,
    )
    if chosen := _owner_ids(form):
        home_counts = {owner_id: int(np.count_nonzero(owners == owner_id)) for owner_id in chosen}
        unknown = [owner_id for owner_id, number in home_counts.items() if not number]
        warning = f" No home has the owner id {join_with_and(unknown)} yet." if unknown else ""
        st.caption(plain(f"They see {count_noun(sum(home_counts.values()), 'home')} as their own.{warning}"))


def _owner_ids(form: Form) -> list[str]:
    chosen = form.values.get(OWNER_IDS, ()) if form["Role"] == Role.OWNER else ()
    return [without_invisible(owner_id) for owner_id in chosen]
