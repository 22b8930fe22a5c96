"""Four weeks of simulated searches for monthly rooms, with enough bookings to train a model on."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from rankdesk.admin.demo.guests import DAYS, Visits
from rankdesk.core.actors import SYSTEM
from rankdesk.store.desk import Desk
from strategies.base.arrays import Floats, Ints
from strategies.base.markets import Market
from strategies.features.similar import similar_homes, usual_among
from strategies.index.catalog import Catalog
from strategies.rules.exploration import ExplorationRule

SEARCHES, VISITORS = 700, 3_000
ALIKE = 8  # guests who make the same search, so that it is ranked once unless it is shuffled
# Doubling the photos, the hours to reply, or the rent against similar homes makes a booking so many times
# as likely. The forecast's guests mind none of these, and a model should have them to find.
PHOTOS_PULL, REPLY_PULL, RENT_PULL = 1.6, 0.75, 0.2


def add_demo_tenants(desk: Desk, market: Market) -> None:
    visits = Visits(desk.snapshot(), market, "demo-rooms")
    catalog, version = visits.snapshot.catalog, visits.snapshot.library.live(market.id, visits.now)
    rows = catalog.homes.active_in_market(market.id)
    visits.taste.charm[rows] *= _pull(catalog, market, rows)
    rules = [rule for rule in version.strategy.rules if isinstance(rule, ExplorationRule)]
    for like in visits.arrivals(SEARCHES, DAYS, 0.2):
        usual = visits.page(like, version)
        for nth in range(ALIKE):
            search = replace(
                like.search, now=like.search.now + timedelta(minutes=25 * nth), seed=visits.next_id
            )
            guest = replace(like, search=search, luck=visits.random.random())
            is_shuffled = any(rule.shuffles(search.seed, usual.total) for rule in rules)
            page = visits.page(guest, version) if is_shuffled else usual
            visitor_id = f"demo-tenant-{visits.random.integers(VISITORS) + 1}"
            visits.add(guest, version, page, visitor_id, randomized=is_shuffled)
    with desk.write(SYSTEM, "demo", "Simulated four weeks of tenants") as write:
        visits.store(write)


def _pull(catalog: Catalog, market: Market, rows: Ints) -> Floats:
    homes = catalog.homes
    usual_rents = usual_among(homes["price"], similar_homes(catalog, market, rows))
    pull = (
        PHOTOS_PULL ** np.log2(homes["photo_count"][rows])
        * REPLY_PULL ** np.log2(1 + homes["reply_hours"][rows])
        * RENT_PULL ** np.nan_to_num(np.log2(homes["price"][rows] / usual_rents))
    )
    return pull / np.median(pull)
