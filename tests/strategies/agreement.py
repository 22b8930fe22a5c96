"""Holding the engine to the reference."""

import numpy as np

from rankdesk.search.results import results_of
from strategies.builtin import BUILT_IN
from strategies.engine import rank
from tests.strategies import reference
from tests.strategies.builders import search_of


def assert_agree(catalog, homes, markets, search):
    """Check order, distances, scores and the stays offered. Gives the number of results."""
    found = reference.results(homes, markets, search)
    for name in reference.STRATEGIES:
        expected = reference.in_order(found, name)
        ranking = rank(catalog, BUILT_IN[name][1], search_of(catalog, **search))
        assert ranking.home_ids == [home["id"] for home in expected], (name, search)
        page = rank(catalog, ranking.strategy, ranking.search, 50)
        assert page.home_ids == ranking.home_ids[:50], (name, search)
        np.testing.assert_allclose(ranking.miles, [home["miles"] for home in expected], rtol=0, atol=1e-9)
        if ranking.scores is not None:
            scores = [home["revenue_score" if name == "revenue" else "score"] for home in expected]
            np.testing.assert_allclose(ranking.scores, scores, rtol=0, atol=1e-7)
    if "check_in" in search:
        results = results_of(ranking, 0, ())
        totals = [None if home["total"] is None else float(home["total"]) for home in expected]
        assert [result["total_price"] for result in results] == totals, search
        for day in ("check_in", "check_out") if search.get("flex_days") else ():
            assert [result[day] for result in results] == [str(home["stay"][day]) for home in expected], (
                search
            )
    return len(found)
