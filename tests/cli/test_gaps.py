from datetime import date

from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.gaps import market_gaps
from rankdesk.inventory.markets import edit_market
from tests.strategies.builders import home
from tests.support.stock import add_homes


def march(*days):
    return {date(2026, 3, day) for day in days}


def test_the_command_and_the_file_list_the_gaps_that_rules_make_unsellable(command, desk):
    booked = {"blocked": march(1, 4, 10), "price": 100}
    homes = [
        home("long", name="=1+1", min_nights=3, prices={date(2026, 3, 3): 150.5}, **booked),
        home("closed", no_arrival=march(2, 3), **booked | {"price": None}),
        home("crossed", min_nights=2, maximums=dict.fromkeys(march(2, 3), 1), **booked),
        home("off", min_nights=9, active=False, **booked),
    ]
    add_homes(desk, homes)
    gaps = ("gaps", "--market", "Nashville", "--as-of", "2026-03-02")

    found = command(*gaps, "--format", "json").json
    assert found["unsellable"] == {"gaps": 3, "homes": 3, "nights": 6, "value": 450.5, "unpriced": 1}
    assert [(gap["home_id"], gap["unsellable_because"], gap["selling_minimum"]) for gap in found["gaps"]] == [
        ("closed", "closed_days", None),
        ("crossed", "max_nights", 1),
        ("long", "min_nights", 2),
    ]
    assert len(command(*gaps, "--all", "--days", 8, "--format", "json").json["gaps"]) == 6
    assert len(command(*gaps, "--all", "--days", 7, "--format", "json").json["gaps"]) == 3
    table = command(*gaps)
    assert "3 of 6 gaps between bookings cannot be booked: 6 nights, worth at least $450" in table.err
    assert "$250.50  The minimum stay is 3 nights. A minimum of 2 would sell it." in table.out

    snapshot = desk.snapshot()
    listed = market_gaps(snapshot.catalog, SYSTEM, snapshot.market("Nashville"), date(2026, 3, 2))
    last_line = listed.as_csv(listed.unsellable).splitlines()[-1]
    assert last_line == "long,'=1+1,,2026-03-02,2026-03-04,2,250.5,min_nights,3,2"

    assert "1 to 365 days ahead, not 0" in command(*gaps, "--days", 0).err
    edit_market(desk, SYSTEM, "Nashville", {"lets_by": "month"})
    assert "lets by the month" in command(*gaps).err
