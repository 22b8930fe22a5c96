"""Who may do what, written out by hand so that it does not follow `rankdesk.core.actors`."""

from rankdesk.core.actors import Role

ADMINS = frozenset({Role.ADMIN})
MANAGERS = ADMINS | {Role.REVENUE_MANAGER}
SUPPORTERS = MANAGERS | {Role.SUPPORT}
STAFF = SUPPORTERS | {Role.EXECUTIVE}
EVERYONE = STAFF | {Role.OWNER}
