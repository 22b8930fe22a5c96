from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
from pytest import approx

from rankdesk.analysis.forecast import fitting
from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.fitting import fit_assumptions
from rankdesk.analysis.forecast.guests import ChoiceModel, GuestPopulation, booked_index
from rankdesk.core.database.bulk import copy_rows
from rankdesk.tracking.query_sets import query_set_of
from strategies.base.geo import miles_from
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows

TRUE = {"attention_fade": 1.2, "booking_chance": 0.12, "review_pull": 2.5}
TRUE |= {"distance_pull": 0.8, "over_budget_pull": 0.5}


def log_guests(desk, market, now, size):
    """Each is shown ten homes at random."""
    catalog, random = desk.snapshot().catalog, np.random.default_rng(1)
    crowd, ids = GuestPopulation(catalog, market, now), catalog.homes["id"]
    taste = ChoiceModel(catalog, crowd.norms, Assumptions(charm=1, **TRUE), random)
    guests = crowd.draw_guests(random, [then := now - timedelta(2)] * size)
    shown, centre = random.random((size, len(ids))).argsort()[:, :10], guests[0].search.centre
    miles = miles_from(centre, tuple(axis.copy() for axis in catalog.homes.vectors))
    budgets, prices = np.array([one.budget for one in guests]), catalog.homes["price"][shown]
    urges = taste.booking_hazards(catalog, budgets, shown, miles[shown], prices)
    places = [booked_index(own, guest.choice_draw) for own, guest in zip(urges, guests, strict=True)]
    tables = {
        "searches id searched_at market_id source latitude longitude visitor_id": [
            (f"s{n}", then, market.id, "search", *centre, f"v{n}") for n in range(size)
        ],
        "search_pages search_id first_position shown_at home_ids": [
            (f"s{n}", 1, then, ids[page].tolist()) for n, page in enumerate(shown)
        ],
        "events id booking_id search_id occurred_at type home_id source sent_by": [
            (f"e{n}", f"b{n}", f"s{n}", then, "booking", ids[shown[n, place]], "sent", "site")
            for n, place in enumerate(places)
            if place is not None
        ],
    }
    with desk.unaudited_transaction() as session:
        for names, lines in tables.items():
            copy_rows(session, names.split()[0], names.split()[1:], lines)
    rows(desk, "ANALYZE searches, search_pages, events")  # as Postgres does within a minute


def test_the_log_gives_back_the_guests_that_made_it_unless_it_is_simulated(desk, monkeypatch):
    monkeypatch.setattr(fitting, "MAX_PER_STRATUM", 1500)  # so that those without a booking are sampled
    homes = [
        home(f"h{n}", n % 11, 37 * n, area="All", price=60 * 1.4 ** (n % 7), reviews=3 ** (n % 5) - 1)
        for n in range(60)
    ]
    add_homes(desk, homes)
    market, now = desk.snapshot().market("Nashville"), datetime.now(UTC)
    log_guests(desk, market, now, 6000)

    fit = fit_assumptions(desk, market, now)
    assert fit.values == approx(TRUE, rel=0.25)  # no home has a rating, so its pull is not among them
    assert "from 6,000 logged searches" in fit.note
    crowd = GuestPopulation(
        desk.snapshot().catalog, market, now, query_set_of(desk, desk.snapshot(), market, now, 1000)
    )
    assert crowd.notes == ["Places and party sizes are those of 1,000 logged searches."]
    assert not fit_assumptions(desk, market, now + timedelta(91)).values

    rows(desk, "UPDATE events SET source = 'simulated'")
    fit = fit_assumptions(desk, market, now)
    assert (fit.values, "Nashville has none" in fit.note) == ({}, True)


def test_fitting_reads_logged_totals_without_the_markup_that_all_homes_share():
    own, is_stored = np.array([100.0, 100, 200, 50]), np.ones(4, bool)
    dated = SimpleNamespace(prices=[600, 1200, 1200, None], options={"check_in": "2026-07-03"})
    assert fitting._comparable_prices(dated, own, is_stored).tolist() == [100, 200, 200, 50]
    undated = SimpleNamespace(prices=[110, 110, 220, None], options=None)
    assert fitting._comparable_prices(undated, own, is_stored).tolist() == [110, 110, 220, 50]
