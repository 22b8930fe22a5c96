"""Homes in Postgres and in an index, and holding OpenSearch's order to the engine's."""

from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import update

from models import HomeRow, MarketRow, PriorityRow
from models.reposts import PhotosRow
from models.traffic import TrafficRow
from rankdesk.core.actors import SYSTEM
from rankdesk.search.opensearch import alternatives, exclusions, ranking
from rankdesk.search.opensearch.queries import clauses_of, uses_keyword_relevance
from rankdesk.search.results import results_of
from rankdesk.tracking.revenue.refreshing import refresh
from strategies.alternatives import alternatives_to
from strategies.engine import rank
from strategies.explain import why_empty
from tests.strategies.builders import priorities_of
from tests.support.stock import add_homes

ODD = "it's \"odd\". {} = 'x'); //"  # the name of an attribute
SHOWN = ("min_nights", "max_nights")  # a hit's own limits, which must not change the dates that it offers
SIZES = [None, 0, -3, 12.5, "40", "large", 1e30]


def add_world(desk, world, place):
    """A generated world, whose ids and markets' names start with the name of its place."""
    for one in world.homes:
        one["id"] = f"{place} {one['id']}"
    for name, settings in world.markets.items():
        add_homes(
            desk, [one for one in world.homes if one["market"] == name], f"{place} {name}", settings["centre"]
        )
    random = world.random
    with desk.write(SYSTEM, "import") as write:
        session, revision = write.session, write.revision
        for name, settings in world.markets.items():
            own = {key: settings[key] for key in ("time_zone", "currency", "needs_calendar", "service_fee")}
            session.execute(update(MarketRow).filter_by(name=f"{place} {name}").values(own))
        further = [{"id": one["id"], "attributes": {ODD: random.choice(SIZES)}} for one in world.homes[::2]]
        session.execute(update(HomeRow), [one | {"revision": revision} for one in further])
        for one in world.homes:
            row = {"home_id": one["id"]}
            for priority in priorities_of(one):
                session.add(
                    PriorityRow(**row, **vars(priority), reason="", set_in=revision, added_in=revision)
                )
            if one["repost_group"] is not None:
                session.add(PhotosRow(**row, hashes=[], repost_group=one["repost_group"], revision=revision))
    # The neighbour's scores run out among the searches' times.
    noon = datetime(world.day.year, world.day.month, world.day.day, 12, tzinfo=UTC)
    for name, refreshed in zip(world.markets, (noon, noon - timedelta(2)), strict=True):
        add_traffic(desk, f"{place} {name}", random, refreshed)


def add_traffic(desk, market_name, random, now):
    """Made-up views and revenue for most of a market's homes, and the scores that follow."""
    snapshot = desk.snapshot()
    market, homes = snapshot.market(market_name), snapshot.catalog.homes
    with desk.unaudited_transaction() as session:
        session.add_all(
            TrafficRow(
                home_id=home_id,
                day=now.date() - timedelta(days),
                views=random.randint(1, 90),
                revenue=random.choice([0, 0, 300, 9000]),
            )
            for home_id in homes["id"].take(homes.rows_in_market(market.id))
            for days in random.sample([1, 5, 20], random.randint(0, 2))
        )
        session.flush()
        refresh(session, desk.settings, market, now.date(), now)


def assert_same(index, catalog, strategy, search, depth=None):
    """Gives the number of results. Only with keyword relevance, which has 24 bits, may near ties swap."""
    clauses = clauses_of(search, index.markets)
    expected, got = (
        rank(catalog, strategy, search, depth),
        ranking.rank(index, strategy, search, clauses, depth, SHOWN),
    )
    about = strategy, search
    assert got.total == expected.total, about
    if expected.scores is not None:
        np.testing.assert_allclose(got.scores, expected.scores, rtol=1e-6, atol=1e-8, err_msg=str(about))
    if uses_keyword_relevance(strategy, search):
        whole = rank(catalog, strategy, search)
        scores = dict(zip(whole.home_ids, whole.scores, strict=True))
        np.testing.assert_allclose(got.scores, [scores[one] for one in got.home_ids], rtol=1e-6)
        assert len(set(got.home_ids)) == len(expected.home_ids)
    else:
        assert got.home_ids == expected.home_ids, about
        assert results_of(got, 0, ["price"]) == results_of(expected, 0, ["price"]), about
        np.testing.assert_array_equal(got.homes.values("price"), expected.homes.values("price"))
    assert np.array_equal(got.rings, expected.rings)
    assert got.is_shuffled == expected.is_shuffled
    if not got.total:
        assert exclusions.why_empty(index, strategy, search, clauses) == why_empty(expected), about
    assert alternatives.alternatives_to(index, got) == alternatives_to(expected), about
    return got.total
