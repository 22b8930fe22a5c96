"""Warnings about homes whose stay limits or fees, though each is valid, cannot be what is meant."""

import numpy as np

from rankdesk.ingest.kinds.homes.storage import StagedHomes
from rankdesk.ingest.parsing.table import Table
from strategies.base.arrays import Mask
from strategies.base.phrases import count_noun, join_with_and

MAX_NAMED = 3


def warn_of_terms(table: Table, staged: StagedHomes) -> None:
    """Warn of the homes that an import leaves unbookable, or with a fee that is never charged."""
    numbers = staged.resulting_numbers
    if "min_nights" in table or "max_nights" in table:
        _warn(
            table,
            numbers("max_nights") < numbers("min_nights"),
            "The maximum stay is below the minimum in {homes}. No stay can be booked there, unless a "
            "calendar sets other limits.",
        )
    if "extra_guest_fee" in table or "guests_included" in table:
        _warn(
            table,
            (numbers("extra_guest_fee") > 0) & np.isnan(numbers("guests_included")),
            "The extra guest fee is never charged in {homes}, because the number of guests included is "
            "unknown.",
        )


def _warn(table: Table, is_affected: Mask, sentence: str) -> None:
    if len(rows := np.flatnonzero(is_affected)):
        named = table.values_at("id", rows[:MAX_NAMED])
        if len(rows) > MAX_NAMED:
            named.append(f"{len(rows) - MAX_NAMED:,} more")
        table.warnings.append(
            sentence.format(homes=f"{count_noun(len(rows), 'home')} ({join_with_and(named)})")
        )
