"""A member's taste: the profile of homes they showed interest in, which personalises their searches."""

from typing import NamedTuple

MAX_TASTE_HOMES = 20
MAX_INTEREST = 10.0


class Taste(NamedTuple):
    """The homes that a member cares about most, highest interest first. A fresh click has interest 1."""

    home_ids: tuple[str, ...]
    interests: tuple[float, ...]


def taste_led_by(home_id: str, taste: Taste | None) -> Taste:
    """Build a taste dominated by one home, in which the member's other homes weigh at most a third."""
    rest = (
        {other_id: interest for other_id, interest in zip(*taste, strict=True) if other_id != home_id}
        if taste
        else {}
    )
    scale = MAX_INTEREST / max(2 * sum(rest.values()), MAX_INTEREST)
    return Taste((home_id, *rest), (MAX_INTEREST, *(scale * interest for interest in rest.values())))
