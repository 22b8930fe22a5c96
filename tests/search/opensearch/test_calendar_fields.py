"""A document holds its home's calendar as the database does. tests/services runs the scripts on it."""

from base64 import b64decode
from datetime import date
from random import Random

import numpy as np

from rankdesk.search.opensearch.calendar_fields import RUN_FIELDS
from rankdesk.search.opensearch.documents import build_documents
from strategies.index.terms import TERMS
from tests.strategies.builders import calendar_of, catalog_of
from tests.strategies.generated import World


def test_each_term_has_the_runs_that_were_stored():
    world = World(Random(0), "inland", 60)
    # Far apart, and on the last and the first night of a word.
    world.homes[0]["prices"] = {date(1970, 3, 5): 1e12, date(1970, 3, 6): 1e12, date(2099, 12, 31): 0.001}
    world.homes[1]["prices"] = {date(1970, 3, 5): 80}
    catalog = catalog_of(world.homes, world.markets)
    documents = dict(build_documents(catalog, np.arange(len(catalog.homes))))
    for term in TERMS:
        stored = [getattr(calendar_of(one), term) for one in world.homes]
        assert [b64decode(documents[one["id"]].get(RUN_FIELDS[term], "")) for one in world.homes] == stored
        assert any(stored) and not all(stored)
