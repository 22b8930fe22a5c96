"""The log keeps what each guest was offered, from every route that shows homes."""

from datetime import date

from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.homes import edit_home
from rankdesk.tracking.impressions import logged_offers
from tests.api.callers import until
from tests.tracking.events.guests import set_rates


def test_each_page_keeps_the_prices_and_dates_that_the_guest_saw(api, desk):
    set_rates(desk, date(2090, 1, 1), {"h0": [199.99, 200.02], "h3": [5, 5]})
    edit_home(desk, SYSTEM, "h2", {"price": None})
    api.caught_up()
    stay, ids = {"check_in": "2090-01-01", "check_out": "2090-01-03"}, ["h0", "h1", "h2"]
    first = api.search(strategy="distance", page_size=2)
    answers = {
        "undated": api.search(strategy="distance", cursor=first["next_cursor"]),
        "second page": api.search(strategy="distance", page_size=2, page=2),
        "flexible": api.search(strategy="distance", page_size=3, flex_days=1, **stay),
        "rerank": api.submit("rerank", home_ids=ids, market="Nashville"),
        "dated rerank": api.submit("rerank", home_ids=ids, market="Nashville", fields=["price"], **stay),
        "recommended": api.get("recommendations", params={"strategy": "distance", "limit": 1}).json(),
    }
    assert not any("own_prices" in answer for answer in answers.values())
    assert ["price" in answers[name]["results"][0] for name in ("rerank", "dated rerank")] == [False, True]
    until(lambda: not api.health()["search_log"]["waiting"])
    with desk.read() as session:
        offers = logged_offers(session, [answer["search_id"] for answer in answers.values()])
    logged = {name: offers[answer["search_id"]] for name, answer in answers.items()}
    assert {name: {home: page[home].price for home in page} for name, page in logged.items()} == {
        "undated": {"h0": 400, "h1": 390, "h2": None, "h3": 370},
        "second page": {"h2": None, "h3": 370},
        "flexible": {"h0": 400.01, "h1": 780, "h2": None},
        "rerank": {"h0": 400, "h1": 390, "h2": None},
        "dated rerank": {"h0": 400.01, "h2": None},
        "recommended": {"h0": 400},
    }
    assert [offer.check_in.day for offer in logged["flexible"].values()] == [1, 2, 1]
    assert logged["dated rerank"]["h0"].check_in is None
