"""Validating the reason that a person gives for a change."""

from rankdesk.core.errors import RankdeskError

MAX_REASON_LENGTH = 500


def validate_reason(reason: str | None) -> str | None:
    """Return the reason stripped, or None if it is blank. Raises if it is too long."""
    reason = (reason or "").strip()
    if len(reason) > MAX_REASON_LENGTH:
        raise RankdeskError(
            f"A reason can have {MAX_REASON_LENGTH} characters; this one has {len(reason):,}."
        )
    return reason or None
