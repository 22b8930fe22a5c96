"""A small market whose ranks can be worked out by hand."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from rankdesk.core.actors import SYSTEM, Actor, Role
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from strategies.index.priorities import Priority
from tests.strategies.builders import home
from tests.support.stock import add_homes

OWNER = Actor("olive", Role.OWNER, frozenset({"olive"}))
SUPPORT = Actor("sam", Role.SUPPORT)
MANAGER = Actor("mia", Role.REVENUE_MANAGER)
EXECUTIVE = Actor("eve", Role.EXECUTIVE)
NAME = "<b>Loft</b> **bold** =1+1 :red[x]"
SECRET = "Quiet deal with Bob"


def today():
    return datetime.now(UTC).astimezone(ZoneInfo("America/Chicago")).date()


def add_street(desk, **mine):
    """Seventy alike homes on one spot, with 1 to 70 five-star reviews. Olive's has 10, and so ranks 61st."""
    homes = [
        home(f"h{stars}", name=f"Cottage {stars}", area="Riverside", capacity=4, price=100, revenue=987_654)
        | {"owner_id": "bob", "reviews": stars, "five_star_reviews": stars, "rating": 5}
        for stars in range(1, 71)
    ]
    homes[9] |= {"id": "mine", "name": NAME, "owner_id": "olive", "revenue": 1000} | mine
    add_homes(desk, homes)


def set_priority(desk, home_id, score, *dates):
    save_priorities(desk, SYSTEM, [Edit(home_id, Priority(score, *dates))], SECRET)
