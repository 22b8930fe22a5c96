"""Two admins at once: a write is refused only where it touches what the other has changed."""

import pytest

from rankdesk.admin.accounts.account import list_accounts
from rankdesk.admin.accounts.managing import (
    change_account,
    create_account,
    password_changed_by,
    remove_account,
    reset_password,
    set_disabled,
)
from rankdesk.admin.accounts.sign_ins import change_password
from rankdesk.admin.keys import create_key, list_keys, revoke_key
from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import ConflictError
from tests.support.people import PASSWORD, token_for

SAM, BO, NEW = "sam@example.com", Actor("bo", Role.ADMIN), "a wholly new password"
WRITES = {
    "name": lambda desk, actor, seen: change_account(desk, actor, SAM, name=actor.name, seen=seen),
    "role": lambda desk, actor, seen: change_account(
        desk, actor, SAM, role=Role.OWNER, owner_ids=[actor.name], seen=seen
    ),
    "password": lambda desk, actor, seen: reset_password(desk, actor, SAM, NEW, seen=seen),
    "disable": lambda desk, actor, seen: set_disabled(desk, actor, SAM, True, seen=seen),
    "remove": lambda desk, actor, seen: remove_account(desk, actor, SAM, seen=seen),
}
REFUSED_AFTER = {
    "name": {"name"},
    "role": {"role", "remove"},
    "password": {"password"},
    "disable": {"remove"},
    "remove": set(WRITES),
}


@pytest.mark.parametrize("theirs", WRITES)
@pytest.mark.parametrize("mine", WRITES)
def test_a_write_on_an_old_view_is_refused_where_it_clashes(staffed, actor, theirs, mine):
    seen = staffed.snapshot().revision
    WRITES[theirs](staffed, BO, seen)
    if mine in REFUSED_AFTER[theirs]:
        with pytest.raises(ConflictError, match=f"bo has since .*{SAM}"):
            WRITES[mine](staffed, actor, seen)
    else:
        WRITES[mine](staffed, actor, seen)


def test_a_new_account_under_an_old_login_is_not_the_one_that_was_seen(staffed, actor):
    seen = staffed.snapshot().revision
    remove_account(staffed, BO, SAM)
    create_account(staffed, BO, SAM, Role.EXECUTIVE, PASSWORD)
    before = list_accounts(staffed, actor)
    for write in WRITES.values():
        with pytest.raises(ConflictError, match="bo has since added the account"):
            write(staffed, actor, seen)
    assert list_accounts(staffed, actor) == before


def test_a_password_that_its_holder_has_just_chosen_is_not_reset_unawares(staffed, actor):
    seen = staffed.snapshot().revision
    assert password_changed_by(staffed, actor, SAM, seen) is None
    change_password(staffed, token_for(staffed, SAM), PASSWORD, NEW, "127.0.0.1")
    assert password_changed_by(staffed, actor, SAM, seen) == SAM
    with pytest.raises(ConflictError, match="changed their password"):
        WRITES["password"](staffed, actor, seen)


def test_revoking_spares_a_new_key_of_the_same_name(desk, actor):
    create_key(desk, actor, "Website")
    seen = desk.snapshot().revision
    revoke_key(desk, BO, "website")
    create_key(desk, BO, "Website")
    with pytest.raises(ConflictError, match="bo has since revoked the key Website"):
        revoke_key(desk, actor, "Website", seen=seen)
    assert list_keys(desk, actor)[0].revoked_at is None
