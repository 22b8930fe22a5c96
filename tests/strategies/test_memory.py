"""A replaced catalog may be hundreds of megabytes, so it cannot wait for the garbage collector."""

import gc
import weakref
from datetime import date

import pytest

from strategies.builtin import BUILT_IN
from strategies.engine import rank
from tests.strategies.builders import catalog_of, home, search_of


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_search_keeps_nothing_of_its_catalog(name):
    catalog = catalog_of([home(f"h{number}", number, name="Loft", tags=["Pool"]) for number in range(9)])
    homes = weakref.ref(catalog.homes)
    gc.disable()
    try:
        search = search_of(
            catalog, keyword="loft", tags=("Pool",), check_in=date(2026, 4, 1), check_out=date(2026, 4, 3)
        )
        assert len(rank(catalog, BUILT_IN[name][1], search, 3).rows) == 3
        del catalog
        assert homes() is None
    finally:
        gc.enable()
