"""Validating the reason that a person gives for a change."""

from rankdesk.core.errors import RankdeskError

LONGEST_REASON = 500


def checked_reason(reason: str | None) -> str | None:
    """Return the reason stripped, or None if it is blank. Raises if it is too long."""
    reason = (reason or "").strip()
    if len(reason) > LONGEST_REASON:
        raise RankdeskError(f"A reason can have {LONGEST_REASON} characters; this one has {len(reason):,}.")
    return reason or None
