"""What a member's past says of them."""

from typing import NamedTuple

MOST_HOMES = 20
MOST_INTEREST = 10.0


class Taste(NamedTuple):
    """The homes that a member cares about most, keenest first. A fresh click has an interest of 1."""

    home_ids: tuple[str, ...]
    interests: tuple[float, ...]


def led_by(home_id: str, taste: Taste | None) -> Taste:
    """A taste for one home, in which the rest of a member's own has at most a third of the say."""
    rest = {one: interest for one, interest in zip(*taste, strict=True) if one != home_id} if taste else {}
    scale = MOST_INTEREST / max(2 * sum(rest.values()), MOST_INTEREST)
    return Taste((home_id, *rest), (MOST_INTEREST, *(scale * interest for interest in rest.values())))
