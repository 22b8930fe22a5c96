"""Access that was taken away since a backup was made, which a restore must not give back."""

from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from models import AccountRow, KeyRow, ReportLinkRow, SignInRow
from rankdesk.admin.accounts.managing import removed_logins
from rankdesk.core.database.bulk import is_among
from rankdesk.store.desk import Write

ACCESS_COLUMNS = (
    AccountRow.role,
    AccountRow.owner_ids,
    AccountRow.password_hash,
    AccountRow.password_is_temporary,
)


@dataclass(frozen=True)
class Revocations:
    """The state of access just before a restore, to apply again after it.

    `keys` and `links` are the digests of revoked API keys and report links, and `sign_ins` those of sign-ins
    that have not ended. `logins` are the accounts to disable. `accounts` has each account's login and current
    `ACCESS_COLUMNS`.
    """

    keys: list[bytes]
    links: list[bytes]
    logins: list[str]
    sign_ins: list[str]
    accounts: list[dict[str, Any]]

    @classmethod
    def read(cls, session: Session) -> Self:
        return cls(
            list(session.scalars(select(KeyRow.digest).where(KeyRow.revoked_at.is_not(None)))),
            list(session.scalars(select(ReportLinkRow.digest).where(ReportLinkRow.revoked_in.is_not(None)))),
            [
                *session.scalars(select(AccountRow.login).where(AccountRow.is_disabled)),
                *removed_logins(session),
            ],
            list(session.scalars(select(SignInRow.digest))),
            [row._asdict() for row in session.execute(select(AccountRow.login, *ACCESS_COLUMNS))],
        )

    def reapply(self, write: Write) -> None:
        """Apply the revocations to the restored rows."""
        keys = update(KeyRow).where(KeyRow.digest.in_(self.keys)).filter_by(revoked_at=None)
        links = update(ReportLinkRow).where(ReportLinkRow.digest.in_(self.links)).filter_by(revoked_in=None)
        accounts = update(AccountRow).where(is_among(AccountRow.login, self.logins))
        write.session.execute(keys.values(revoked_at=func.now()))
        write.session.execute(links.values(revoked_in=write.revision))
        write.session.execute(accounts.values(is_disabled=True, identity=None))
        write.session.execute(delete(SignInRow).where(~is_among(SignInRow.digest, self.sign_ins)))
        for account in self.accounts:
            write.session.execute(update(AccountRow).filter_by(login=account["login"]).values(account))
