from datetime import UTC, date, datetime

import pytest

from tests.strategies.builders import home
from tests.support.stock import add_homes


@pytest.fixture
def town(desk):
    today = datetime.now(UTC).date()
    homes = [
        home("old", listed_on=date(2015, 1, 1)),
        home("new", 1, listed_on=today),
        home("bare", reviews=0),
    ]
    add_homes(desk, homes)
    return desk
