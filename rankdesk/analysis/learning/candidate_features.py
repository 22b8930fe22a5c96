"""Choose the candidate features of a market's model, leaving out attributes that only identify a home."""

import re
from collections import Counter

import numpy as np

from rankdesk.merchandising.publishing.gaps import value_names
from strategies.base.arrays import Floats
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.markets import Market
from strategies.features.model_features import STANDARD_FEATURES, TYPE_PREFIX
from strategies.index.catalog import Catalog
from strategies.values import known_values

MAX_ATTRIBUTES, MAX_HOME_TYPES = 30, 4
IDENTIFIER_NAME = re.compile(
    r"(^|[^a-z])(id|uid|uuid|ref|sku|code|zip|zipcode|postcode|pincode|phone|licen[cs]e"
    r"|lat|latitude|lon|lng|longitude)[^a-z]*$"
)
MOSTLY_DISTINCT = 0.95


def candidate_feature_names(catalog: Catalog, market: Market) -> tuple[list[str], list[str]]:
    """Return the names of the candidate features, and of the attributes left out as identifiers."""
    names = [name for name in value_names(catalog) if name.startswith(ATTRIBUTE_PREFIX)]
    values = {name: known for name in names if len(known := known_values(catalog, market, name)[0])}
    identifiers = [name for name in values if _is_identifier(name, values[name])]
    fullest = sorted(
        (name for name in values if name not in identifiers), key=lambda name: -len(values[name])
    )
    types = Counter(filter(None, catalog.homes["home_type"][catalog.homes.rows_in_market(market.id)]))
    commonest = sorted(types, key=lambda name: (-types[name], name))[:MAX_HOME_TYPES]
    return [
        *STANDARD_FEATURES,
        *fullest[:MAX_ATTRIBUTES],
        *(TYPE_PREFIX + name for name in commonest),
    ], identifiers


def _is_identifier(name: str, values: Floats) -> bool:
    """Return whether an attribute is named like an id or a location, or is nearly unique whole numbers."""
    column = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.removeprefix(ATTRIBUTE_PREFIX)).lower()
    is_serial = (values % 1 == 0).all() and len(np.unique(values)) >= MOSTLY_DISTINCT * len(values)
    return bool(IDENTIFIER_NAME.search(column) or is_serial)
