"""Warn when so many homes are boosted that boosts mostly displace each other."""

import numpy as np

from strategies.base.phrases import count_noun
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.index.homes import DEFAULT_PRIORITY

CROWDED_RESULTS_SHARE = 0.2
CROWDED_PAGE_SHARE = 0.8


def crowding_warning(ranking: Ranking) -> str | None:
    """Return a warning if too many homes of a complete ranking are boosted, or else None.

    A plain sort gets none, and neither do results that fit on one page.
    """
    page_size = ranking.search.market.page_size
    if ranking.total <= page_size or ranking.strategy.sort:
        return None
    order = np.argsort(ranking.rows)
    is_boosted = np.zeros(ranking.total, bool)
    is_boosted[order] = (
        Candidates(ranking.catalog, ranking.search, ranking.rows[order]).priorities() > DEFAULT_PRIORITY
    )
    boosted, shown = int(is_boosted.sum()), int(is_boosted[:page_size].sum())
    if boosted == shown or (
        boosted < CROWDED_RESULTS_SHARE * ranking.total and shown < CROWDED_PAGE_SHARE * page_size
    ):
        return None
    return (
        f"{count_noun(boosted, 'home')} of the {ranking.total:,} in this search are boosted, and only "
        f"{shown} of them fit on page one. Boosts now mostly push each other aside: end some before adding "
        "more."
    )
