"""The reason that a person gives for a change."""

from rankdesk.core.errors import RankdeskError

LONGEST_REASON = 500


def checked_reason(reason: str | None) -> str | None:
    """None for a blank one."""
    reason = (reason or "").strip()
    if len(reason) > LONGEST_REASON:
        raise RankdeskError(f"A reason can have {LONGEST_REASON} characters; this one has {len(reason):,}.")
    return reason or None
