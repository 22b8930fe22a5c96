"""Four weeks of simulated searches for monthly rooms, with enough bookings to train a model on."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from rankdesk.admin.demo.guests import DAYS, SimulatedLog
from rankdesk.core.actors import SYSTEM
from rankdesk.store.desk import Desk
from strategies.base.arrays import Floats, Ints
from strategies.base.markets import Market
from strategies.features.similar import median_among, similar_homes
from strategies.index.catalog import Catalog
from strategies.rules.exploration import ExplorationRule

SEARCHES, VISITORS = 700, 3_000
GUESTS_PER_SEARCH = 8  # guests who make the same search, so that it is ranked once unless it is shuffled
# The factor on a booking's likelihood from doubling the photos, the hours to reply, or the rent relative to
# similar homes. The forecast's guests ignore all three, so they are added here for a model to discover.
PHOTOS_FACTOR, REPLY_FACTOR, RENT_FACTOR = 1.6, 0.75, 0.2


def add_demo_tenants(desk: Desk, market: Market) -> None:
    log = SimulatedLog(desk.snapshot(), market, "demo-rooms")
    catalog, version = log.snapshot.catalog, log.snapshot.registry.live(market.id, log.now)
    rows = catalog.homes.active_in_market(market.id)
    log.choice_model.charm[rows] *= _appeal_multipliers(catalog, market, rows)
    rules = [rule for rule in version.strategy.rules if isinstance(rule, ExplorationRule)]
    for template in log.arrivals(SEARCHES, DAYS, 0.2):
        template_page = log.rank_page(template, version)
        for nth in range(GUESTS_PER_SEARCH):
            search = replace(
                template.search,
                now=template.search.now + timedelta(minutes=25 * nth),
                seed=log.next_search_id,
            )
            guest = replace(template, search=search, choice_draw=log.random.random())
            is_shuffled = any(rule.shuffles(search.seed, template_page.total) for rule in rules)
            page = log.rank_page(guest, version) if is_shuffled else template_page
            visitor_id = f"demo-tenant-{log.random.integers(VISITORS) + 1}"
            log.add(guest, version, page, visitor_id, randomized=is_shuffled)
    with desk.write(SYSTEM, "demo", "Simulated four weeks of tenants") as write:
        log.store(write)


def _appeal_multipliers(catalog: Catalog, market: Market, rows: Ints) -> Floats:
    """Return each row's multiplier on its appeal from photos, reply time and rent. The median is 1."""
    homes = catalog.homes
    median_rents = median_among(homes["price"], similar_homes(catalog, market, rows))
    multipliers = (
        PHOTOS_FACTOR ** np.log2(homes["photo_count"][rows])
        * REPLY_FACTOR ** np.log2(1 + homes["reply_hours"][rows])
        * RENT_FACTOR ** np.nan_to_num(np.log2(homes["price"][rows] / median_rents))
    )
    return multipliers / np.median(multipliers)
