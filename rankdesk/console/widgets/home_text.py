"""A home's name and main facts, as plain text."""

from rankdesk.console.widgets.offers import Offer
from strategies.base.phrases import count_noun
from strategies.filters.labels import GENDER_FILTERS
from strategies.index.catalog import Catalog


def home_name(catalog: Catalog, row: int) -> str:
    """Return a home's name, or "Home ID" if it has none."""
    return catalog.homes["name"][row] or f"Home {catalog.homes['id'][row]}"


def gender_limit(rule: str | None) -> str | None:
    """Return a phrase such as "women-only", or None for a home that is open to everyone."""
    return GENDER_FILTERS[rule].words if rule in ("women", "men") else None


def home_facts(catalog: Catalog, row: int, offer: Offer | None = None) -> str:
    """Return a line such as "Downtown · Condo · sleeps 4 · $180 · ★ 4.85 (120)", without unknown facts.

    An `offer` comes first, and takes the place of the home's own price.
    """
    home = catalog.homes.record(row)
    facts = [
        str(offer or ""),
        home["area"],
        home["home_type"],
        gender_limit(home["gender"]),
        home["capacity"] and f"sleeps {home['capacity']}",
        home["bedrooms"] and count_noun(home["bedrooms"], "bedroom"),
        home["bathrooms"] and count_noun(home["bathrooms"], "bathroom"),
        None if offer else home["price"] and catalog.market_of(row).format_price(home["price"]),
        home["rating"]
        and f"★\u00a0{home['rating']:.2f}" + (f" ({home['reviews']:,})" if home["reviews"] else ""),
    ]
    return " · ".join(filter(None, facts))
