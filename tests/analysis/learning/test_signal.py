"""The model signal and its features, with no database."""

from dataclasses import replace
from datetime import date
from functools import cache

import lightgbm
import numpy as np
import pytest

from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.learned import validate_imported_models
from strategies.base.taste import Taste
from strategies.builtin import BUILT_IN
from strategies.candidates import Candidates
from strategies.engine import rank
from strategies.explain import explain
from strategies.features.cache import cached_per_market
from strategies.features.model_features import feature_matrix
from strategies.index.homes import MAX_DERIVED, columns_of
from strategies.index.learned.model import Engagement, Learned, Model, ModelInput
from strategies.signals.learned import LearnedSignal
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy
from tests.strategies.builders import NOW, calendar_of, catalog_of, home, search_of

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(3)
HOMES = [
    home(
        f"h{n}", *RANDOM.uniform(0, [3, 360]), price=RANDOM.uniform(60, 200), reviews=int(RANDOM.integers(99))
    )
    for n in range(150)
]


@cache
def model():
    """It likes reviews, and dislikes a price above the neighbours' and distance."""
    ranges = {"reviews": (0, 100), "price_gap": (0.4, 1.6), "distance": (0, 3)}
    table = np.random.default_rng(4).uniform(-2, 2, (2000, 4))
    rows = lightgbm.Dataset(table, table @ [1, -1, -1, 0])
    booster = lightgbm.train({"verbose": -1, "num_threads": 1, "learning_rate": 0.3}, rows, 30)
    return Model(
        market="Nashville",
        trained_on=NOW.date(),
        last_search=(NOW, "s"),
        inputs=[
            ModelInput(feature=name, values=ends, scores=(-2, 2), is_usually_known=True)
            for name, ends in ranges.items()
        ],
        middle=0,
        spread=2,
        trees=booster.model_to_string(),
    )


def with_model(homes):
    return replace(catalog_of(homes), learned=Learned({model().key: model()}))


def learned(top=600, **more):
    return Strategy(signals=[PrioritySignal(), LearnedSignal(model=model().key, top=top)], **more)


def features(catalog, home_id, *names, **search):
    homes = Candidates(catalog, search_of(catalog, **search), catalog.homes.rows_of([home_id]))
    return feature_matrix(homes, names)[0].tolist()


def test_features_of_the_home_the_match_and_the_guest():
    street = [home(f"n{n}", 1, n, price=100, capacity=4) for n in range(6)]
    mansions = [home(f"m{n}", 1, n, price=900, capacity=12) for n in range(3)]
    own = home("own", 1, price=120, capacity=4, home_type="Loft", listed_on=NOW.date().replace(month=2))
    catalog = catalog_of([*street, *mansions, own])
    names = "price_gap", "age", "type.loft", "distance", "spare_beds", "budget_share", "party"
    assert features(catalog, "own", *names, guests=3, max_price=150) == pytest.approx(
        [1.2, 28, 1, 1, 1, 0.8, 3]
    )
    assert np.isnan(features(catalog, "own", "spare_beds", "budget_share", "member.own", "click_rate")).all()
    member = replace(search_of(catalog), taste=Taste(("own",), (5.0,)))
    interest = feature_matrix(Candidates(catalog, member, np.arange(10)), ["member.own"])[:, 0]
    assert catalog.homes["id"][interest > 0].tolist() == ["own"]


HOLIDAY = {"check_in": date(2026, 7, 3), "check_out": date(2026, 7, 5)}


def holiday_rate(price):
    return {"prices": dict.fromkeys([date(2026, 7, 3), date(2026, 7, 4)], price)}


def test_a_dated_price_is_compared_with_what_others_cost_for_the_same_stay():
    street = [home(f"n{n}", 1, n, price=100, cleaning_fee=100, **holiday_rate(200)) for n in range(6)]
    catalog = catalog_of([*street, home("own", 1, price=100, **holiday_rate(300))])
    names, plain = ("price_gap", "price_level"), {"check_in": date(2026, 8, 3), "check_out": date(2026, 8, 5)}
    for _ in range(2):  # and no search finds another's figures in a cache
        assert features(catalog, "own", *names, **HOLIDAY) == pytest.approx([300 / 250] * 2)
        assert features(catalog, "n0", *names, **HOLIDAY) == pytest.approx([1, 1])
        assert features(catalog, "own", *names) == [1, 1]
        assert features(catalog, "own", *names, **plain) == pytest.approx([100 / 150] * 2)
    liking = {"taste": Taste(("n1",), (5.0,)), "max_price": 500, **HOLIDAY}
    assert features(catalog, "n0", "member.price", "budget_share", **liking) == pytest.approx([1, 0.5])
    assert features(catalog, "own", "member.price", **liking)[0] < 0.8
    flat = catalog.with_changes(calendars={one["id"]: calendar_of({}) for one in street})
    assert features(flat, "own", "price_gap", **HOLIDAY) == pytest.approx([2])


def test_a_dated_search_picks_its_window_by_dated_prices_and_leaves_undated_ones_alone():
    homes = [one | holiday_rate(round(520 - 2 * one["price"])) for one in HOMES]  # the dear become the cheap
    catalog, fresh = with_model(homes), with_model(homes)
    exact, windowed = (rank(catalog, learned(top), search_of(catalog, **HOLIDAY)) for top in (600, 50))
    assert windowed.home_ids[:20] == exact.home_ids[:20]
    after, before = (rank(one, learned(50), search_of(one)) for one in (catalog, fresh))
    assert after.scores.tolist() == before.scores.tolist() and after.home_ids[:20] != exact.home_ids[:20]


def booking_rate(*others, own=None, rate=100, **search):
    """Of a new home. Each other has its bookings where the average home would have had 300."""
    fillers = [home(f"f{n}", 9, price=price, capacity=12) for n, price in enumerate([50, 100, 200, 400] * 5)]
    catalog = catalog_of(
        [home("new", 1, price=100, capacity=2, **holiday_rate(rate)), *(one for one, _ in others), *fillers]
    )
    counts = {one["id"]: [0, bookings, 0, 300] for one, bookings in others} | ({"new": own} if own else {})
    engagement = Engagement(list(counts), np.array(list(counts.values()), float))
    return features(replace(catalog, learned=Learned({}, {1: engagement})), "new", "booking_rate", **search)[
        0
    ]


def test_a_new_home_borrows_from_like_homes_within_a_kilometre_and_less_as_its_history_grows():
    near, far = (
        (home("near", 1.5, price=100, capacity=2), 600),
        (home("far", 1.7, price=100, capacity=2), 150),
    )
    unlike = (home("big", 1, price=100, capacity=8), 1), (home("dear", 1, price=400, capacity=2), 1)
    assert booking_rate(near, far, *unlike) == pytest.approx(2, abs=0.02)
    assert booking_rate(far, *unlike) == pytest.approx(0.5, abs=0.02)
    assert booking_rate(*unlike) == 1
    dated = [booking_rate(near, *unlike, rate=rate, **HOLIDAY) for rate in (100, 400)]
    assert dated == pytest.approx([2, 0.01], abs=0.02)
    never_booked = [booking_rate(near, own=[0, 0, 0, usual]) for usual in (3, 297)]
    assert never_booked == pytest.approx([1, 0.02], abs=0.01)


def test_a_new_home_borrows_anew_when_homes_that_leave_move_the_price_bands():
    cheap = [home(f"c{n}", 9, price=10 + n, capacity=12) for n in range(20)]
    catalog = catalog_of(
        [home("new", 1, price=100, capacity=2), home("near", 1, price=300, capacity=2), *cheap]
    )
    catalog = replace(catalog, learned=Learned({}, {1: Engagement(["near"], np.array([[0, 600, 0, 300.0]]))}))
    assert features(catalog, "new", "booking_rate") == pytest.approx([2], abs=0.02)
    fewer = catalog.with_changes(homes=columns_of([{"id": one["id"], "active": False} for one in cheap]))
    assert features(fewer, "new", "booking_rate") == [1]


def test_points_stay_within_the_weight_and_say_what_raised_and_lowered_a_home():
    catalog = with_model([*HOMES, home("own", 0.1, price=200, reviews=98)])
    ranking = rank(catalog, learned(), search_of(catalog))
    assert ((ranking.scores > 50) & (ranking.scores < 150)).all()
    why = explain(ranking, catalog.homes.rows_of(["own"])[0])
    assert sum(part.points for part in why.parts) == pytest.approx(ranking.scores[why.rank - 1])
    raised, lowered = why.parts[1].evidence.split("; ")
    assert "reviews (98)" in raised and "distance (0.1 mi)" in raised
    assert lowered.startswith("lowered by price against similar homes nearby (") and "% above" in lowered


@pytest.mark.parametrize("more", [{}, {"onion": BUILT_IN["onion"][1].onion}])
def test_a_large_search_reranks_a_window_that_holds_the_best_and_its_pages_join_up(more):
    catalog, shuffled = with_model(HOMES), with_model(HOMES[::-1])
    exact, whole = (rank(catalog, learned(top, **more), search_of(catalog)) for top in (600, 50))
    assert exact.window is None and len(whole.window) == 50
    assert whole.home_ids[:20] == exact.home_ids[:20]
    for depth in (10, 60, 150):
        assert (
            rank(shuffled, learned(50, **more), search_of(shuffled), depth).home_ids == whole.home_ids[:depth]
        )


def test_nothing_remembered_outlives_a_change_of_price():
    catalog, cheaper = with_model(HOMES), [one | {"price": 20} for one in HOMES[::3]]
    before = rank(catalog, learned(50), search_of(catalog))
    changed = catalog.with_changes(homes=columns_of([{"id": one["id"], "price": 20} for one in cheaper]))
    fresh = with_model([*cheaper, *HOMES[1::3], *HOMES[2::3]])
    after, expected = (rank(one, learned(50), search_of(one)) for one in (changed, fresh))
    assert after.home_ids == expected.home_ids != before.home_ids
    assert after.scores == pytest.approx(expected.scores)


def test_a_search_in_each_of_many_markets_forgets_none_of_them():
    homes, made = catalog_of(HOMES).homes, []
    for market_id in [*range(2 * MAX_DERIVED)] * 2:
        cached_per_market(homes, ("history", market_id), "today", ["price"], lambda: made.append(1))
    assert len(made) == 2 * MAX_DERIVED


def test_a_model_that_cannot_be_run_is_refused_even_under_its_own_key():
    short = model().inputs[0].model_copy(update={"scores": (0,)})
    for edit in ({"trees": "junk"}, {"inputs": model().inputs[1:]}, {"inputs": (short, *model().inputs[1:])}):
        edited = Model(**model().model_dump() | edit)
        with pytest.raises(RankdeskError, match="cannot be run"):
            validate_imported_models(Strategy(signals=[LearnedSignal(model=edited.key)]), [edited])
