"""Training sees each search as serving saw it, and nothing that came later."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from models import EventRow, SearchPageRow, SearchRow
from rankdesk.analysis.learning.engagement import engagement_before
from rankdesk.analysis.learning.evaluation import _replayed_ranks
from rankdesk.analysis.learning.examples import build_examples
from rankdesk.analysis.learning.training import load_replayer
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from strategies.builtin import BUILT_IN
from strategies.engine import find_candidates
from strategies.features.model_features import STANDARD_FEATURES, feature_matrix
from tests.strategies.builders import home
from tests.support.stock import add_homes, query_of
from tests.tracking.events.guests import log_search, rows, send, set_rates

HOMES = [home(name, n + 1, price=100 + 10 * n, capacity=4, reviews=n) for n, name in enumerate("abcdefg")]
NOON = datetime(2026, 3, 2, 18, tzinfo=UTC)


def read(desk):
    snapshot = desk.snapshot()
    with desk.read() as session:
        past = load_replayer(session, snapshot, desk.settings, snapshot.market("Nashville"), lambda _: None)
        return past.log, build_examples(past, STANDARD_FEATURES, lambda _: None), snapshot.catalog.homes


def store(desk, searches, events):
    """Searches of homes a to c by their days after `NOON`, and events by theirs."""
    shared = {"market_id": desk.snapshot().market("Nashville").id, "source": "import", "visitor_id": "v"}
    with desk.unaudited_transaction() as session:
        for name, days in searches.items():
            session.add(SearchRow(id=name, searched_at=NOON + timedelta(days), **shared))
            session.add(SearchPageRow(search_id=name, first_position=1, shown_at=NOON, home_ids=[*"ab?c"]))
        for number, (search, kind, home_id, days) in enumerate(events):
            booking = f"{search}{home_id}" if kind in ("booking", "cancellation") else None
            done = {"type": kind, "home_id": home_id, "occurred_at": NOON + timedelta(days), "sent_by": "x"}
            session.add(EventRow(id=str(number), search_id=search, booking_id=booking, **done, **shared))


def test_training_gets_the_features_that_serving_had_whatever_changed_since(desk, actor):
    add_homes(desk, HOMES)
    options, served = {"guests": 2, "max_price": 500, "strategy": "distance"}, []
    for number, change in enumerate([{"price": 300, "reviews": 50}, {"latitude": 35.9, "capacity": 2}]):
        query = query_of(desk, **options)
        homes = find_candidates(query.snapshot.catalog, query.search)
        served.append(
            dict(
                zip(
                    homes.catalog.homes["id"][homes.rows],
                    feature_matrix(homes, STANDARD_FEATURES),
                    strict=True,
                )
            )
        )
        log_search(desk, f"s{number}", options, size=7)
        send(desk, f"e{number}", "booking", search_id=f"s{number}", revenue=1)
        edit_home(desk, actor, "a", change)
    add_homes(desk, [home(f"later{n}", 1, n, price=20, capacity=4) for n in range(9)])
    log, examples, homes = read(desk)
    ids = homes["id"][log.rows].reshape(2, 7)
    values = np.column_stack([examples.values(name) for name in STANDARD_FEATURES])
    np.testing.assert_array_equal(values, [served[n][one] for n in (0, 1) for one in ids[n]])
    assert not examples.is_earliest_known.any()


def test_training_and_replays_use_the_prices_that_guests_saw_whatever_they_are_today(desk, actor):
    add_homes(desk, [one | {"cleaning_fee": 35} for one in HOMES])
    edit_market(desk, actor, "Nashville", {"service_fee": 10})
    first = date(2090, 7, 1)
    set_rates(desk, first, {name: [400 - 30 * n, 333.33, 300] for n, name in enumerate("abcdefg")})
    log_search(desk, "earlier", member_id="m")
    send(desk, "liked", "click", "c", search_id="earlier", member_id="m")
    options = {"check_in": first, "check_out": first + timedelta(3), "max_price": 900, "member_id": "m"}
    query = query_of(desk, **options)
    homes = find_candidates(query.snapshot.catalog, query.search)
    served = feature_matrix(homes, STANDARD_FEATURES)
    log_search(desk, "s", options, size=7, member_id="m")
    send(desk, "booked", "booking", search_id="s", revenue=1)
    set_rates(desk, first, {name: [50 + 30 * n] * 3 for n, name in enumerate("abcdefg")})
    edit_home(desk, actor, "a", {"cleaning_fee": 0, "price": 10})
    edit_market(desk, actor, "Nashville", {"service_fee": 25})

    def replayed():
        snapshot = desk.snapshot()
        with desk.read() as session:
            past = load_replayer(session, snapshot, desk.settings, snapshot.markets[0], lambda _: None)
            examples = build_examples(past, STANDARD_FEATURES, lambda _: None)
            [ranks] = _replayed_ranks(past, examples, (BUILT_IN["price"][1],), lambda _: None)
        values = np.column_stack([examples.values(name) for name in STANDARD_FEATURES])
        return values, "".join(snapshot.catalog.homes["id"][homes.rows[ranks.argsort()]])

    priced = [STANDARD_FEATURES.index(name) for name in ("price_gap", "price_level", "member.price")]
    assert not np.isnan(served[:, priced]).any()
    values, cheapest_first = replayed()
    np.testing.assert_array_equal(values, served)
    assert cheapest_first == "gfedcba"
    rows(desk, "UPDATE search_pages SET prices = NULL")
    assert replayed()[1] == "abcdefg"


def test_engagement_counts_only_what_was_known_when_the_day_began(desk):
    add_homes(desk, HOMES)
    late = [("first", "booking", "a", 1.01), ("second", "booking", "b", 1), ("third", "booking", "c", 2)]
    store(desk, {"first": 0, "second": 1, "third": 2}, [("first", "click", "c", 0), *late])
    log, examples, homes = read(desk)
    bookings = examples.values("booking_rate").reshape(3, 3)
    assert np.isnan(bookings[:2]).all() and not np.isnan(bookings[2]).any()
    assert examples.is_earliest_known.all() and np.isnan(examples.values("distance")).all()
    found = engagement_before(log, homes, (NOON + timedelta(2)).date())
    counts = dict(zip(found.home_ids, found.counts[:, :2].tolist(), strict=True))
    assert counts == {"a": [0, 1], "b": [0, 1], "c": [1, 0]}
    assert found.counts[:, 2:].sum(axis=0) == pytest.approx([1, 2])


def test_bookings_are_the_label_and_one_that_names_no_search_goes_to_the_visitors_last(desk):
    add_homes(desk, HOMES)
    events = [("first", "click", "a", 0), ("first", "long_view", "b", 0), (None, "booking", "a", 1.5)]
    events += [("first", kind, "c", 0) for kind in ("booking", "cancellation")]
    store(desk, {"first": 0, "second": 1, "third": 2}, events)
    log, _, homes = read(desk)
    by_position = log.positions.reshape(3, 3).argsort()
    assert np.take_along_axis(log.grades.reshape(3, 3), by_position, 1).tolist() == [
        [0, 1, 3],
        [4, 0, 0],
        [0] * 3,
    ]
    assert dict(zip(homes["id"][log.rows], log.positions, strict=True)) == {"a": 1, "b": 2, "c": 4}
