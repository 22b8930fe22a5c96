"""The console's views, as addresses that a person could open on one market."""

from random import Random
from urllib.parse import urlencode

from rankdesk.inventory.places import areas_of
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market

STRATEGIES = ("onion", "priority", "revenue", "balanced", "reviews")


def views(random: Random, snapshot: Snapshot, market: Market) -> dict[str, str]:
    """Each view's name and address, about a home, an area and a strategy that are new each time."""
    homes = snapshot.catalog.homes
    home = homes["id"][random.choice(homes.active_in_market(market.id))]
    search = {"place": random.choice(list(areas_of(homes, market))), "guests": 1}
    asked: dict[str, tuple[str, dict[str, object]]] = {
        "search": ("", search | {"strategy": random.choice(STRATEGIES)}),
        "search, a home chosen": ("", {"home": home}),
        "search, a keyword": ("", {"strategy": "revenue", "keyword": random.choice(["home", "room", "in"])}),
        "strategy editor": ("strategy_editor", search | {"edit": random.choice(STRATEGIES)}),
    }
    asked |= {f"home, {one}": ("home", {"home": home, "view": one}) for one in ("why", "search", "places")}
    for one in ("Homes", "Suggestions", "Timeline", "Spreadsheet"):
        asked[f"priorities, {one.lower()}"] = "priorities", {"view": one}
    for one in ("summary", "search", "spread", "movers", "forecast", "frontier", "bookings"):
        asked[f"compare, {one}"] = "compare", {"view": one}
    asked["compare, moves"] = "compare", {"view": "search", "as": "moves"}
    asked["health, reposts"] = "health", {"view": "reposts"}
    asked["access, keys"] = "access", {"view": "keys"}
    for page in PLAIN_PAGES:
        asked[page.replace("_", " ")] = page, {}
    return {name: f"{page}?{urlencode({'market': market.name} | own)}" for name, (page, own) in asked.items()}


PLAIN_PAGES = (
    *("requests", "guest_searches", "prospect", "how_ranking_works", "history", "strategies"),
    *("experiments", "learning", "imports", "health", "markets", "jobs", "access"),
)
