import numpy as np
import pandas as pd
import pytest
import tea_tasting

from rankdesk.analysis.experiments.complaints import record_complaint
from rankdesk.analysis.experiments.data import readout_data
from rankdesk.analysis.experiments.managing import stop_experiment
from rankdesk.analysis.experiments.readouts import read_out
from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from rankdesk.tracking.events.event import Event
from rankdesk.tracking.events.recording import record_events
from tests.analysis.experiments.trials import NAME, crowd, day, log, start_earlier
from tests.strategies.builders import home
from tests.support.stock import add_homes, query_of
from tests.tracking.events.guests import rows, send


def report(desk):
    return readout_data(read_out(desk, SYSTEM, NAME))


def book(desk, name, on, revenue, home_id="old", **details):
    send(desk, name, "booking", home_id, occurred_at=day(on), revenue=revenue, **details)


@pytest.mark.slow
def test_cookie_cats(town, command, tmp_path):
    lines = ["search_id,searched_at,home_id,position,visitor_id,booked,experiment,arm"]
    for arm, players, kept in (("gate_30", 44_700, 8_502), ("gate_40", 45_489, 8_279)):
        lines += [f"{arm}{n},{day(0):%F},old,1,{arm}{n},{int(n < kept)},cats,{arm}" for n in range(players)]
    (tmp_path / "cats.csv").write_text("\n".join(lines))
    assert command("import", "events", tmp_path / "cats.csv").code == 0
    found = command("experiment", "report", "cats", "--format", "json").json
    assert [(arm["converted"], arm["visitors"]) for arm in found["arms"]] == [(8502, 44700), (8279, 45489)]
    conversion = found["arms"][1]["measures"]["conversion"]
    assert round(conversion["fixed_horizon"]["p_value"], 5) == 0.00155
    assert round(found["split"]["p_value"], 4) == 0.0086
    assert conversion["always_valid"]["p_value"] > conversion["fixed_horizon"]["p_value"]
    assert found["verdict"] != "withheld"


def test_which_bookings_count_and_for_whom(town):
    """Each booking's revenue is a power of two, so a sum tells which were counted."""
    add_homes(town, [home("far")], "Memphis")
    start_earlier(town)
    log(town, [("a1", "ann", "A", 2), ("a2", "ann", "A", 3), ("b1", "bob", "B", 2), ("n", None, "B", 2)])
    log(town, [("m1", "mix", "A", 2), ("m2", "mix", "B", 2)])
    log(town, [("other", "ann", "X", 1)], "Another")
    book(town, "by its search", 2.1, 1, search_id="a1")
    book(town, "by its visitor", 4, 2, visitor_id="ann")
    book(town, "the search wins", 4, 4, search_id="b1", visitor_id="ann")
    book(town, "before enrolment", 1, 8, visitor_id="ann")
    book(town, "elsewhere", 4, 16, "far", visitor_id="ann")
    book(town, "of another experiment", 4, 32, search_id="other")
    book(town, "of two arms", 4, 64, search_id="m1")
    book(town, "of nobody", 4, 128, search_id="n")
    for name, on in (("soon", 9), ("late", 9.5)):
        send(town, f"undo {name}", "cancellation", "old", booking_id=name, occurred_at=day(on))
        book(town, name, 2.1, 256, search_id="a1")
    stop_experiment(town, SYSTEM, NAME)
    book(town, "reported after the stop", 5, 512, visitor_id="bob")
    book(town, "made after the stop", 10.5, 1024, visitor_id="bob")
    book(town, "made after it from its search", 10.5, 2048, search_id="b1")
    found = report(town)
    counts = [
        [arm[name] for name in ("visitors", "searches", "converted", "revenue")] for arm in found["arms"]
    ]
    assert counts == [[1, 2, 1, 1 + 2], [1, 1, 1, 4 + 512 + 2048]]
    assert found["arms"][0]["guardrails"]["cancelled_in_7_days"]["value"] == 1 / 4
    assert found["left_out"] == {"searches_without_visitor": 1, "visitors_in_several_arms": 1}
    assert found["headline"] == "No verdict: visitors were in more than one arm"


def test_the_sums_give_what_tea_tasting_gives_from_one_row_a_visitor(town):
    random = np.random.default_rng(0)
    visitors = pd.DataFrame({"arm": ["A", "B"] * 150, "searches": random.zipf(2, 300).clip(max=200)})
    visitors["bookings"] = random.binomial(visitors.searches, 0.2)
    visitors["revenue"] = visitors.bookings * (prices := random.uniform(50, 900, 300))
    start_earlier(town)
    log(
        town,
        [(f"{v.Index}-{n}", v.Index, v.arm, 1) for v in visitors.itertuples() for n in range(v.searches)],
    )
    events = [
        Event(event_id=f"{v}-{n}", type="booking", home_id="old", visitor_id=v, revenue=prices[v])
        for v, bookings in visitors.bookings.items()
        for n in range(bookings)
    ]
    record_events(town, SYSTEM, events)
    expected = tea_tasting.Experiment(
        revenue_per_visitor=tea_tasting.Mean("revenue"),
        bookings_per_search=tea_tasting.RatioOfMeans("bookings", "searches"),
        revenue_per_search=tea_tasting.RatioOfMeans("revenue", "searches"),
        variant="arm",
    ).analyze(visitors)
    found = report(town)["arms"][1]["measures"]
    for name, result in expected.items():
        assert found[name]["value"] == pytest.approx(result.treatment)
        assert found[name]["fixed_horizon"]["p_value"] == pytest.approx(result.pvalue)


def test_a_winner_that_starves_new_homes_and_earns_less_says_so_in_its_headline(town, command):
    start_earlier(town)
    crowd(town, "A", 2000, 200, ("old", "old", "new", "bare"), revenue=400)
    crowd(town, "B", 2000, 400)
    edit_home(town, SYSTEM, "bare", {"reviews": 3})  # it was new when it was booked
    rows(town, "UPDATE searches SET latency_ms = CASE arm WHEN 'A' THEN 2 ELSE 40 END")
    for number in range(6):
        record_complaint(town, SYSTEM, "new", f"No guests, call {number}")
    found = report(town)
    assert found["headline"] == (
        "“distance” is better than “onion”, "
        "but it starves new homes, is slower and lowers revenue per visitor"
    )
    assert [arm["guardrails"]["new_homes_share"]["value"] for arm in found["arms"]] == [0.5, 0]
    assert found["complaints"] == {"during": 6, "before": 0, "breached": True}
    assert "starves new homes" in command("experiment", "publish", NAME).err
    assert query_of(town).live.name == "distance"


def test_concentration_does_not_take_a_small_arm_for_a_narrow_one(town):
    start_earlier(town, arms=[{"strategy": "onion", "weight": 9}, "distance", "reviews"])
    homes = [f"h{number}" for number in np.random.default_rng(0).integers(300, size=900)]
    crowd(town, "A", 1800, 900, homes)
    crowd(town, "B", 200, 100, homes)
    crowd(town, "C", 200, 100, homes[:15])
    found = report(town)
    assert [arm["guardrails"]["top_homes_share"]["breached"] for arm in found["arms"]] == [False, False, True]
    assert found["warnings"] == ["“reviews” crowds bookings onto a few homes."]


def test_an_empty_arm_withholds_even_a_clear_verdict(town):
    start_earlier(town, arms=("onion", "distance", "reviews"))
    crowd(town, "A", 500, 20)
    crowd(town, "B", 500, 200)
    found = report(town)
    assert (found["verdict"], found["winner"]) == ("withheld", None)
    assert "“C” has 0 (0.0%, not 33.3%)" in found["explanation"]
    assert found["arms"][1]["measures"]["conversion"]["always_valid"] is None


def test_an_imported_experiment_is_judged_once_its_plan_is_given(town, command):
    crowd(town, "control", 2700, 270)
    crowd(town, "bold", 300, 0)
    assert "give the experiment's plan" in report(town)["explanation"]
    assert "leaves out bold" in command("experiment", "describe", NAME, "control=9", "blod=1").err
    assert command("experiment", "describe", NAME, "control=9", "bold=1", "--change", 30).code == 0
    assert "“bold” is worse than “control”" in command("experiment", "report", "trial").out
    assert "ran elsewhere" in command("experiment", "publish", NAME).err

    add_homes(town, [home("far")], "Paris")
    edit_market(town, SYSTEM, "Paris", {"currency": "EUR"})
    log(town, [("paris", "pia", "bold", 1)], market="Paris")
    arms = report(town)["arms"]
    assert [(arm["visitors"], arm["revenue"]) for arm in arms] == [(2700, None), (301, None)]
