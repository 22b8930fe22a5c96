"""The re-posts rule: collapses duplicate listings of one home into the oldest."""

from typing import Literal

import numpy as np
from pydantic import ConfigDict

from strategies.base.arrays import Ints, Mask
from strategies.candidates import Candidates
from strategies.index.homes import Homes
from strategies.rules.base import Dropping, OpenSearchNeeds

FIELDS_READ = ("repost_group", "listed_on", "reviews")


class RepostsRule(Dropping):
    """Shows a home that was listed several times only once. The oldest copy stays, with its reviews."""

    model_config = ConfigDict(title="Re-posts")

    kind: Literal["reposts"] = "reposts"

    @property
    def summary(self) -> str:
        return (
            "Listings with the same address and matching photos count as one, and only the oldest is shown."
        )

    @property
    def reads(self) -> tuple[str, ...]:
        return FIELDS_READ

    @property
    def opensearch_needs(self) -> OpenSearchNeeds:
        return OpenSearchNeeds(duplicates_by="repost_group")

    def drops(self, homes: Candidates) -> Mask:
        groups = homes.catalog.homes["repost_group"].take(homes.rows)
        copies, dropped = (groups == groups).nonzero()[0], np.zeros(len(homes), bool)  # NaN is no group
        if len(copies) > 1:
            copies = copies.take(_oldest_first(homes.catalog.homes, homes.rows.take(copies)))
            groups = groups.take(copies)
            dropped[copies[1:]] = groups[1:] == groups[:-1]
        return dropped

    def reason(self, homes: Candidates, index: int) -> str:
        table = homes.catalog.homes
        groups = table["repost_group"].take(homes.rows)
        copies = homes.rows[groups == groups[index]]
        oldest = table["id"][copies[_oldest_first(table, copies)[0]]]
        return f"A re-post of the home with the id {oldest}, which is shown instead"


def _oldest_first(homes: Homes, rows: Ints) -> Ints:
    """Return indexes into `rows`, sorted by group, then earliest listing, then most reviews, then id."""
    group, listed, reviews = (homes[name].take(rows) for name in FIELDS_READ)
    return np.lexsort([homes.id_order.take(rows), -reviews, listed, group])  # which puts NaN last
