"""The console's views, as addresses that a person could open on one market."""

from random import Random
from urllib.parse import urlencode

from rankdesk.inventory.places.lookup import areas_of
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market

STRATEGIES = ("onion", "priority", "revenue", "balanced", "reviews")


def view_addresses(random: Random, snapshot: Snapshot, market: Market) -> dict[str, str]:
    """Return each view's address by name, for a home, an area and a strategy that are drawn at random."""
    homes = snapshot.catalog.homes
    home = homes["id"][random.choice(homes.active_in_market(market.id))]
    search = {"place": random.choice(list(areas_of(homes, market))), "guests": 1}
    targets: dict[str, tuple[str, dict[str, object]]] = {
        "search": ("", search | {"strategy": random.choice(STRATEGIES)}),
        "search, a home chosen": ("", {"home": home}),
        "search, a keyword": ("", {"strategy": "revenue", "keyword": random.choice(["home", "room", "in"])}),
        "strategy editor": ("strategy_editor", search | {"edit": random.choice(STRATEGIES)}),
    }
    targets |= {
        f"home, {view}": ("home", {"home": home, "view": view}) for view in ("why", "search", "places")
    }
    for view in ("Homes", "Suggestions", "Timeline", "Spreadsheet"):
        targets[f"priorities, {view.lower()}"] = "priorities", {"view": view}
    for view in ("summary", "search", "spread", "movers", "forecast", "frontier", "bookings"):
        targets[f"compare, {view}"] = "compare", {"view": view}
    targets["compare, moves"] = "compare", {"view": "search", "as": "moves"}
    targets["health, reposts"] = "health", {"view": "reposts"}
    targets["access, keys"] = "access", {"view": "keys"}
    for page in PLAIN_PAGES:
        targets[page.replace("_", " ")] = page, {}
    return {
        name: f"{page}?{urlencode({'market': market.name} | query)}"
        for name, (page, query) in targets.items()
    }


PLAIN_PAGES = (
    *("requests", "guest_searches", "prospect", "how_ranking_works", "history", "strategies"),
    *("experiments", "learning", "imports", "health", "markets", "jobs", "access"),
)
