"""Find the facet values that a market's homes can be filtered by."""

from collections import Counter
from itertools import chain

import numpy as np

from strategies.base.fields import FIELDS
from strategies.base.markets import Market
from strategies.index.homes import Homes


def facet_values(homes: Homes, market: Market, field: str) -> list[str]:
    """Return the values of a text field, or the tags, of a market's homes, commonest first. It is cached."""

    def gather() -> list[str]:
        values = homes[field][homes.rows_in_market(market.id)]
        counts = Counter(chain.from_iterable(values) if field == "tags" else filter(None, values))
        return [label for label, _ in counts.most_common()]

    return homes.derived_per_market(("labels in", field), [field], market.id, gather)


def has_field(homes: Homes, market: Market, field: str) -> bool:
    """Return whether any of the market's homes has a value for a field."""
    if FIELDS[field].is_numeric:
        return not np.isnan(homes[field][homes.rows_in_market(market.id)]).all()
    return bool(facet_values(homes, market, field))
