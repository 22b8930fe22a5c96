import pytest

from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.markets import edit_market
from tests.console.access.tab import open_tab
from tests.strategies.builders import home
from tests.support.stock import add_homes


@pytest.mark.slow
def test_the_oldest_market_comes_first_and_one_chosen_on_any_page_follows(desk, console):
    add_homes(desk, [home("a")])
    add_homes(desk, [home("b")], market="Basel")
    edit_market(desk, SYSTEM, "Basel", {"distance_unit": "km"})
    with open_tab(console) as tab:
        assert b"Nashville has no report yet" in tab.open("learning").content
        assert b"0.25 mi" in tab.open("strategies?show=onion").content
        assert tab.open("prospect").elements("selectbox")[0].raw_value == "Nashville"
        tab.open("compare?view=forecast&market=Basel")
        assert b"Basel has no report yet" in tab.open("learning").content
        assert b"**1 home** in Basel" in tab.open("priorities").content
        assert b"0.402 km" in tab.open("strategies?show=onion").content
