"""A market small enough to work out on paper.

Every search is made at the centre, and has neither dates nor a party size.

    home  miles  price  sleeps  rating  reviews  owner
    a     0.5    100    2       5       10       x
    b     1.5    200    4       4       10       x
    c     3      300    6       -       0 (new)  y
    d     30     900    16      5       99       z      out of every search's reach

"distance" gives a, b, c, and "capacity" c, b, a. The three places share attention as 1 : 2^-0.8 : 3^-0.8.
"""

from datetime import UTC, datetime

from rankdesk.analysis.comparison.sample import Sample
from rankdesk.tracking.query_sets import QuerySet
from tests.strategies.builders import catalog_of, home, search_of

FIRST, SECOND, THIRD = 0.502615, 0.288677, 0.208708  # 1, 0.574349 and 0.415244, over their sum of 1.989593
HOMES = [
    home("a", 0.5, price=100, capacity=2, rating=5, reviews=10, owner_id="x"),
    home("b", 1.5, price=200, capacity=4, rating=4, reviews=10, owner_id="x"),
    home("c", 3, price=300, capacity=6, reviews=0, owner_id="y"),
    home("d", 30, price=900, capacity=16, rating=5, reviews=99, owner_id="z"),
]


def sample_of(homes=HOMES, searches=({},), **markets):
    """Each search is given by its options."""
    catalog = catalog_of(homes, **markets)
    made = tuple(search_of(catalog, **options) for options in searches)
    return Sample(catalog, catalog.markets[1], datetime.now(UTC), QuerySet(made, ("Centre",) * len(made)))
