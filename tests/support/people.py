"""Accounts for tests, without the tenth of a second that each real password hash takes."""

from argon2 import PasswordHasher

from models import AccountRow
from rankdesk.admin.accounts.account import lock_account_row
from rankdesk.admin.accounts.sign_ins import Method, begin_sign_in

PASSWORD = "lantern otter gravel"
QUICK_HASHER = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)


def add_person(desk, login, role, owner_ids=(), name=""):
    with desk.unaudited_transaction() as session:
        session.add(
            AccountRow(
                login=login,
                name=name,
                role=role,
                owner_ids=list(owner_ids),
                password_hash=QUICK_HASHER.hash(PASSWORD),
            )
        )


def token_for(desk, login):
    """What their browser's cookie holds once they have signed in."""
    with desk.unaudited_transaction() as session:
        return begin_sign_in(desk, session, lock_account_row(session, login), Method.PASSWORD)
