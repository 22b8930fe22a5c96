"""Putting homes in the database for tests that are not about imports."""

from models import HomeRow
from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.calendars import store_calendars
from rankdesk.inventory.markets import create_market, find_market
from rankdesk.search.searches import parse_search, prepare_query
from rankdesk.tracking.tastes import read_taste
from strategies.base.fields import FIELDS
from strategies.base.geo import Point
from tests.strategies.builders import CENTRE, RATES, calendar_of


def add_homes(desk, homes, market="Nashville", centre=CENTRE):
    """Store homes made by `tests.strategies.builders.home`."""
    with desk.write(SYSTEM, "import", "Added homes") as write:
        row = find_market(write.session, market) or create_market(write, market, Point(*centre))
        write.session.add_all(
            HomeRow(
                market_id=row.id,
                revision=write.revision,
                **{name: one[name] for name in FIELDS if name in one},
            )
            for one in homes
        )
        write.session.flush()
        store_calendars(
            write,
            {one["id"]: calendar_of(one) for one in homes if one.keys() & {"blocked", "last_night", *RATES}},
        )


def query_of(desk, **options):
    return prepare_query(desk, parse_search(**{"market": "Nashville"} | options), read_taste=read_taste)


def order_of(desk, **options):
    return query_of(desk, **options).run().home_ids


def detail(desk, home_id, name):
    """A column of the catalog for one home, such as its standing "priority"."""
    snapshot = desk.snapshot()
    return snapshot.catalog.homes[name][snapshot.row_of(home_id)]
