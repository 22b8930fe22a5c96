import pytest

from tests.strategies.builders import home
from tests.support.stock import add_homes


@pytest.fixture
def town(desk):
    """Five homes, a to e, further from the centre and dearer in that order."""
    add_homes(
        desk,
        [
            home(id, miles=1 + number / 2, name=f"House {id.upper()}", price=100 + 10 * number, capacity=4)
            for number, id in enumerate("abcde")
        ],
    )
    return desk
