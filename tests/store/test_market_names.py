from rankdesk.store.market_names import MarketNames
from strategies.base.geo import Point
from strategies.base.markets import Market


def test_a_present_name_beats_a_former_one_and_the_oldest_market_keeps_a_shared_one():
    oldest = Market(1, "Bengaluru", Point(13, 77.6), former_names=("Mysore", "South"))
    newest = Market(2, "Mysore", Point(12.3, 76.6), former_names=("South",))
    names = MarketNames([newest, oldest])
    assert [names.find(name) for name in ("MYSORE", "south", "North")] == [newest, oldest, None]
