from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from rankdesk.analysis.experiments.managing import ramp_experiment, stop_experiment
from rankdesk.analysis.experiments.readouts import read_out
from rankdesk.analysis.experiments.text import warnings
from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.guests import ChoiceModel, GuestPopulation
from rankdesk.merchandising.publishing.publications import publish
from tests.analysis.experiments.trials import NAME, start
from tests.api.callers import ids, until
from tests.support.stock import order_of
from tests.tracking.events.guests import rows

OWN = "searches JOIN markets ON markets.id = market_id"  # an earlier test's searches can arrive late
FIXED_SALT = "UPDATE experiments SET salt = 'fixed'"


def logged(desk, number):
    until(lambda: rows(desk, f"SELECT count(*) FROM {OWN}") == [(number,)])


@pytest.mark.slow
def test_simulated_guests_come_through_the_api_to_a_verdict(api, desk, actor, command):
    """The control shows two dear homes and the other arm fifty cheap ones. Guests know only their page."""
    start(desk, arms=[{"strategy": "price-high", "page_size": 2}, "price"], enrolment=50, change=50)
    rows(desk, FIXED_SALT)
    ramp_experiment(desk, actor, NAME, 100)
    api.caught_up()
    snapshot, random, now = desk.snapshot(), np.random.default_rng(0), datetime.now(UTC)
    crowd = GuestPopulation(snapshot.catalog, snapshot.market("Nashville"), now)
    taste, events = ChoiceModel(snapshot.catalog, crowd.norms, Assumptions(booking_chance=0.3), random), []
    for number, guest in enumerate(crowd.draw_guests(random, [now] * 300)):
        answer = api.search(visitor_id=f"v{number % 250}")
        events += [
            {"event_id": f"{number}-{nth}", "search_id": answer["search_id"], "type": deed.type}
            | {"home_id": deed.home_id, "revenue": deed.revenue}
            for nth, deed in enumerate(taste.simulate_events(random, snapshot.catalog, guest, ids(answer)))
            if deed.type == "booking"
        ]
    api.submit("events", events=events)
    logged(desk, 300)
    found = command("experiment", "report", NAME, "--format", "json").json
    assert (found["verdict"], found["winner"]) == ("better", "B")
    totals = [sum(arm[name] for arm in found["arms"]) for name in ("visitors", "searches", "bookings")]
    assert totals == [250, 300, len(events)]
    assert all(arm["guardrails"]["p99_latency_ms"]["value"] > 0 for arm in found["arms"])

    assert command("experiment", "publish", NAME).code == 0
    assert {api.caught_up().search(visitor_id=number)["strategy"] for number in range(6)} == {"price"}


def test_what_an_enrolled_guest_gets(api, desk, actor):
    half = start(desk, arms=["onion", {"strategy": "price", "page_size": 4}], enrolment=50)
    whole = replace(half, enrolment=100)
    in_b = [f"v{number}" for number in range(200) if whole.arm_of(f"v{number}").name == "B"]
    early, late = (next(one for one in in_b if bool(half.arm_of(one)) == is_in) for is_in in (True, False))
    publish(desk, actor, "reviews", "Nashville")

    def got(**options):
        answer = api.caught_up().search(**options)
        return answer["strategy"], answer["page_size"], answer.get("arm")

    first, outside = api.caught_up().search(visitor_id=early), api.search(visitor_id=late, page_size=3)
    assert (ids(first), first["experiment"]) == (order_of(desk, strategy="price")[:4], NAME)
    assert got() == got(visitor_id=late) == ("reviews", 50, None)
    assert got(visitor_id=early, sort="distance") == ("distance", 4, "B")
    assert got(visitor_id=early, page_size=9) == ("price", 9, "B")
    reranked = api.submit("rerank", home_ids=["h0", "h9"], market="Nashville", visitor_id=early)
    assert (ids(reranked), reranked["arm"]) == (["h9", "h0"], "B")

    ramp_experiment(desk, actor, NAME, 100)
    assert got(visitor_id=late, cursor=outside["next_cursor"]) == ("reviews", 3, None)
    assert got(visitor_id=early, cursor=first["next_cursor"]) == ("price", 4, "B")
    logged(desk, 7)
    assert rows(
        desk,
        f"SELECT DISTINCT visitor_id, arm FROM {OWN} WHERE arm IS NOT NULL",
    ) == [(early, "B")]
    assert "25% of searches in B asked for their own sort" in warnings(read_out(desk, actor, NAME))[0]
    assert got(visitor_id=late) == ("price", 4, "B")

    stop_experiment(desk, actor, NAME)
    assert got(visitor_id=early) == ("reviews", 50, None)
    assert got(visitor_id=early, cursor=first["next_cursor"]) == ("price", 4, None)
    logged(desk, 9)
