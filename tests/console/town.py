"""A small market for the map's tests: three districts, a tower, some lone farms and one boosted home."""

import numpy as np

from models import HomeRow
from rankdesk.inventory.markets import create_market
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from strategies.base.geo import Point, wrap_longitude
from strategies.index.priorities import Priority

ODD_NAME = '<img src=x onerror="throw 1"> **Villa** @@=1 海の家'
ODD_AREA = "@@=<i>東</i>"
TOWER = (36.03, -85.99)
TOTAL = 3 * 200 + 130 + 8 + 1


def add_town(desk, actor, east=0):
    """Its centre is at 36° N, 86° W, moved by `east` degrees."""
    random = np.random.default_rng(7)
    star = {"name": ODD_NAME, "capacity": 8, "bedrooms": 3, "rating": 4.9, "reviews": 120, "price": 1250}
    homes = [{"id": "star", "area": "Centre", "latitude": 36.001, "longitude": -86} | star]
    for area, middle in (("West End", -86.1), ("Centre", -86), (ODD_AREA, -85.9)):
        for latitude, longitude in random.uniform(-0.05, 0.05, (200, 2)) + np.array([36, middle]):
            details = {"capacity": int(random.integers(2, 12)), "reviews": 5, "price": len(homes)}
            homes.append(
                {"id": str(len(homes)), "area": area, "latitude": latitude, "longitude": longitude} | details
            )
    for floor in range(130):
        spot = {"area": "Centre", "latitude": TOWER[0], "longitude": TOWER[1]}
        homes.append({"id": f"tower-{floor}", "home_type": "Condo", "price": 100 + floor} | spot)
    for farm in range(8):
        spot = {"latitude": 36 + (0.1 if farm % 2 else -0.1), "longitude": -86.06 + farm // 2 * 0.04}
        homes.append({"id": f"farm-{farm}", "capacity": 1} | spot)
    with desk.write(actor, "import", "Added a town") as write:
        market = create_market(write, "Town", Point(36, wrap_longitude(east - 86)))
        for home in homes:
            home["longitude"] = wrap_longitude(home["longitude"] + east)
            write.session.add(HomeRow(market_id=market.id, revision=write.revision, **home))
        write.session.flush()
    save_priorities(desk, actor, [Edit("star", Priority(95))], "A test")
