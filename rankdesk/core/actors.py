"""Role-based access control: who is acting, and what each role may do."""

import getpass
from dataclasses import dataclass
from enum import Enum, StrEnum

from rankdesk.core.errors import AccessError


class Role(StrEnum):
    ADMIN = "admin"
    REVENUE_MANAGER = "revenue-manager"
    SUPPORT = "support"
    EXECUTIVE = "executive"
    OWNER = "owner"

    @property
    def label(self) -> str:
        return self.value.replace("-", " ").capitalize()


class Right(Enum):
    """A permission that a role can have. Each value completes "Your role may not ..."."""

    ENTER = "use the console"
    SEE_INSIDE = "see priorities, scores or other owners' figures"
    SUPPORT_OWNERS = "share reports or ask for a home to be looked at"
    STEER = "change priorities, strategies or experiments"
    EDIT_DATA = "change homes, calendars or markets"
    ADMINISTER = "manage accounts, keys or the database"


RIGHTS_BY_ROLE = {
    Role.ADMIN: set(Right),
    Role.REVENUE_MANAGER: set(Right) - {Right.ADMINISTER},
    Role.SUPPORT: {Right.ENTER, Right.SEE_INSIDE, Right.SUPPORT_OWNERS},
    Role.EXECUTIVE: {Right.ENTER, Right.SEE_INSIDE},
    Role.OWNER: {Right.ENTER},
}

# The right that each action of a write requires. An action that is not listed is for admins only.
RIGHT_BY_ACTION = {
    "account": Right.ADMINISTER,
    "key": Right.ADMINISTER,
    "priority": Right.STEER,
    "strategy": Right.STEER,
    "publish": Right.STEER,
    "experiment": Right.STEER,
    "training": Right.STEER,
    "home": Right.EDIT_DATA,
    "homes": Right.EDIT_DATA,
    "availability": Right.EDIT_DATA,
    "repost": Right.EDIT_DATA,
    "market": Right.EDIT_DATA,
    "market_deletion": Right.EDIT_DATA,
    "areas": Right.EDIT_DATA,
    "import": Right.EDIT_DATA,
    "events": Right.EDIT_DATA,
    "member": Right.EDIT_DATA,
    "demo": Right.EDIT_DATA,
    "support": Right.SUPPORT_OWNERS,
    "job": Right.EDIT_DATA,
    "forecast": Right.SEE_INSIDE,
}


@dataclass(frozen=True)
class Actor:
    """The person or program on whose behalf something is done.

    An owner's homes are those whose `owner_id` is among `owner_ids`.
    """

    name: str
    role: Role
    owner_ids: frozenset[str] = frozenset()

    def may(self, right: Right) -> bool:
        return right in RIGHTS_BY_ROLE[self.role]

    def require(self, right: Right) -> None:
        """Raise `AccessError` unless the actor's role has this right."""
        if not self.may(right):
            raise AccessError(f"Your role may not {right.value}.")

    def require_write(self, action: str) -> None:
        """Raise `AccessError` unless the actor may make changes with this action, such as "priority"."""
        self.require(RIGHT_BY_ACTION.get(action, Right.ADMINISTER))

    def may_see_home(self, owner_id: str | None) -> bool:
        """Return whether the actor may see more of this owner's home than a guest does."""
        return self.may(Right.SEE_INSIDE) or owner_id in self.owner_ids


SYSTEM = Actor("Rankdesk", Role.ADMIN)


def local_actor() -> Actor:
    """Return the user of this machine as an admin, since whoever can open the database can do anything."""
    return Actor(getpass.getuser(), Role.ADMIN)
