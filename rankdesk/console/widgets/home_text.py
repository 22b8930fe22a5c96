"""A home in a few words, as plain text."""

from strategies.base.phrases import count
from strategies.filters.labels import GENDER_FILTERS
from strategies.index.catalog import Catalog


def home_name(catalog: Catalog, row: int) -> str:
    return catalog.homes["name"][row] or f"Home {catalog.homes['id'][row]}"


def gender_limit(rule: str | None) -> str | None:
    """Such as "women-only", for a home that is not open to everyone."""
    return GENDER_FILTERS[rule].words if rule in ("women", "men") else None


def home_facts(catalog: Catalog, row: int) -> str:
    """Such as "Downtown · Condo · sleeps 4 · $180 · ★ 4.85 (120)", leaving out what is unknown."""
    home = catalog.homes.record(row)
    facts = [
        home["area"],
        home["home_type"],
        gender_limit(home["gender"]),
        home["capacity"] and f"sleeps {home['capacity']}",
        home["bedrooms"] and count(home["bedrooms"], "bedroom"),
        home["price"] and catalog.market_of(row).price(home["price"]),
        home["rating"]
        and f"★\u00a0{home['rating']:.2f}" + (f" ({home['reviews']:,})" if home["reviews"] else ""),
    ]
    return " · ".join(filter(None, facts))
