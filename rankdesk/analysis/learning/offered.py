"""Which features a market can offer a model. Nothing that only tells homes apart is among them."""

import re
from collections import Counter

import numpy as np

from rankdesk.merchandising.publishing.gaps import value_names
from strategies.base.arrays import Floats
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.markets import Market
from strategies.features.model_features import STANDARD, TYPE_PREFIX
from strategies.index.catalog import Catalog
from strategies.values import known_values

MOST_ATTRIBUTES, MOST_TYPES = 30, 4
NAMES_ONE = re.compile(
    r"(^|[^a-z])(id|uid|uuid|ref|sku|code|zip|zipcode|postcode|pincode|phone|licen[cs]e"
    r"|lat|latitude|lon|lng|longitude)[^a-z]*$"
)
MOSTLY_DISTINCT = 0.95


def offered_features(catalog: Catalog, market: Market) -> tuple[list[str], list[str]]:
    """The features' names, and those of the attributes that are left out as stand-ins for an id."""
    names = [name for name in value_names(catalog) if name.startswith(ATTRIBUTE_PREFIX)]
    values = {name: known for name in names if len(known := known_values(catalog, market, name)[0])}
    stand_ins = [name for name in values if _is_stand_in(name, values[name])]
    fullest = sorted((name for name in values if name not in stand_ins), key=lambda name: -len(values[name]))
    types = Counter(filter(None, catalog.homes["home_type"][catalog.homes.rows_in_market(market.id)]))
    commonest = sorted(types, key=lambda name: (-types[name], name))[:MOST_TYPES]
    return [*STANDARD, *fullest[:MOST_ATTRIBUTES], *(TYPE_PREFIX + name for name in commonest)], stand_ins


def _is_stand_in(name: str, values: Floats) -> bool:
    """Named as an id or a place, or whole numbers that hardly two homes share."""
    column = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.removeprefix(ATTRIBUTE_PREFIX)).lower()
    is_serial = (values % 1 == 0).all() and len(np.unique(values)) >= MOSTLY_DISTINCT * len(values)
    return bool(NAMES_ONE.search(column) or is_serial)
