"""The catalog holds exactly what is stored, however many stretches of storage that takes."""

from datetime import date, timedelta

import pytest

from rankdesk.inventory.homes import edit_home
from rankdesk.store.catalog import columns
from rankdesk.store.desk import Desk
from strategies.base.arrays import day_number
from tests.strategies.builders import home
from tests.support.stock import add_homes

NIGHT = date(2026, 3, 2)
DETAILS = [
    {"name": "Café ☀", "tags": ("Küche", "Pool, heated"), "price": 99.95, "listed_on": date(1969, 7, 20)},
    {"name": "", "tags": (), "price": 0, "active": False, "address": "1 Main St\nUnit 2"},
    {"name": None, "tags": ("Pool, heated",), "price": None, "rating": None, "photo_url": "p" * 70_000},
]


@pytest.mark.slow
def test_every_value_arrives_with_its_own_home(desk, actor, monkeypatch):
    monkeypatch.setattr(columns, "HOME_BLOCKS", 1)
    monkeypatch.setattr(columns, "CALENDAR_BLOCKS", 1)
    details = {f"hôme-{number}": DETAILS[number % 3] | {"reviews": number} for number in range(300)}
    nights = {home_id: NIGHT + timedelta(own["reviews"]) for home_id, own in details.items()}
    add_homes(
        desk,
        [
            home(home_id, miles=own["reviews"] % 17, blocked={nights[home_id]}, **own)
            for home_id, own in details.items()
        ],
    )
    desk.snapshot()
    for home_id in ("hôme-0", "hôme-297"):
        edit_home(desk, actor, home_id, {"name": "Renamed"})
        details[home_id] |= {"name": "Renamed"}
    for snapshot in (desk.snapshot(), Desk(desk.engine, desk.settings).snapshot()):
        homes, calendar = snapshot.catalog.homes, snapshot.catalog.calendar
        assert len(homes) == len(details)
        for home_id, own in details.items():
            row = snapshot.row_of(home_id)
            assert own.items() <= homes.record(row).items()
            assert calendar.blocked_nights(homes["slot"][row], 20_400, 21_000) == [
                day_number(nights[home_id])
            ]
