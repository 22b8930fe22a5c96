"""Every page: who may open it, and the addresses that between them show all its parts."""

from urllib.parse import urlencode

from tests.console.access.roles import ADMINS, EVERYONE, MANAGERS, STAFF
from tests.console.access.town import AREA, DRAFT, EXPERIMENTS, OWN, SEARCH, STRATEGY

COMPARED = ("summary", "search", "spread", "movers", "forecast", "frontier", "bookings")
PAGES = {
    "search": (EVERYONE, [{"home": OWN}, {"place": AREA, "keyword": "nowhere"}]),
    "home": (EVERYONE, [{}, *({"home": OWN, "view": view} for view in ("why", "search", "places"))]),
    "how_ranking_works": (EVERYONE, [{}]),
    "requests": (STAFF, [{}]),
    "guest_searches": (STAFF, [{}, {"find": OWN}, {"search": SEARCH, "home": OWN}]),
    "prospect": (STAFF, [{"home_at": AREA}]),
    "priorities": (STAFF, [{"view": view} for view in ("Homes", "Suggestions", "Timeline", "Spreadsheet")]),
    "history": (STAFF, [{"kind": "Priorities"}]),
    "strategies": (STAFF, [{"show": STRATEGY}]),
    "strategy_editor": (MANAGERS, [{"edit": DRAFT}]),
    "learning": (STAFF, [{}]),
    "compare": (
        STAFF,
        [
            *({"view": view, "strategies": [STRATEGY, "reviews"], "of": "owner"} for view in COMPARED),
            {"view": "search", "strategies": [STRATEGY, "reviews"], "as": "moves"},
            {"view": "forecast", "strategies": "reviews"},
        ],
    ),
    "experiments": (STAFF, [{"experiment": one} for one in EXPERIMENTS]),
    "imports": (MANAGERS, [{}]),
    "health": (STAFF, [{}, {"view": "reposts"}, {"view": "reposts", "list": "overruled"}, {"view": "gaps"}]),
    "markets": (STAFF, [{}]),
    "jobs": (STAFF, [{}]),
    "access": (ADMINS, [{"find": "owner"}, {"view": "keys"}]),
}


def addresses(name):
    path = "" if name == "search" else name
    return [f"{path}?{urlencode(parameters, doseq=True)}" for parameters in PAGES[name][1]]


def pages_of(role):
    return [name for name, (roles, _) in PAGES.items() if role in roles]
