"""The demo's priorities: permanent, live, about to end, upcoming, and for certain stay dates."""

from datetime import date, timedelta
from typing import Any

from rankdesk.core.actors import SYSTEM
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.store.desk import Desk
from strategies.index.priorities import Priority


def add_demo_priorities(desk: Desk, homes: list[dict[str, Any]], today: date) -> None:
    def day(ahead: int) -> date:
        return today + timedelta(ahead)

    active = [home for home in homes if home["active"]]
    new = [home for home in active if not home["reviews"]]
    large = [home for home in active if home["capacity"] >= 10 and (home["rating"] or 0) >= 4.8]
    slow = [home for home in active if home["reply_hours"] > 12]
    batches = [
        (large[::40], Priority(54), "Large, well-rated homes earn the most per booking"),
        (slow[::3], Priority(35), "Slow to answer guests"),
        (new[::30], Priority(66, day(-10), day(20)), "New homes need their first reviews"),
        (new[7::45], Priority(64, day(-25), day(4)), "Launch month"),
        (large[11::50], Priority(60, day(14), day(45)), "Group season campaign"),
        (large[23::50], Priority(70, None, day(60), day(60), day(67)), "Festival week is still open"),
    ]
    for chosen, priority, reason in batches:
        save_priorities(desk, SYSTEM, [Edit(home["id"], priority) for home in chosen], f"Demo: {reason}")
