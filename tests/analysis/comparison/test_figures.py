from datetime import date

from pytest import approx

from rankdesk.analysis.comparison.figures import equal_exposure_figures, figures_of, lorenz_curves
from rankdesk.analysis.comparison.movers import home_movers, owner_movers
from rankdesk.analysis.comparison.sample import FirstPages
from strategies.builtin import BUILT_IN
from tests.analysis.comparison.paper import FIRST, HOMES, SECOND, THIRD, sample_of
from tests.strategies.builders import MARKETS, home


def near(value):
    return approx(value, abs=1e-5)


def pages_of(sample, *names):
    return FirstPages.for_strategies(sample, [BUILT_IN[name][1] for name in names])


def test_one_search_gives_the_figures_on_paper():
    [pages] = pages_of(sample_of(), "distance")
    figures = figures_of(pages)
    assert (figures.price, figures.capacity, figures.rating) == (200, 4, 4.5)
    assert figures.distance_miles == near(5 / 3)
    assert figures.distance_bands == near((1 / 3, 1 / 3, 1 / 3, 0, 0))
    assert (figures.homes_reached, figures.owners_reached) == (3, 2)
    assert figures.new_homes_share == near(THIRD)
    assert figures.top_tenth_share == near(0.4 * FIRST)  # a tenth of four homes is 0.4 of the first
    assert figures.largest_owner_share == figures.most_seen_owner_share == near(FIRST + SECOND)
    # By owner, the homes get 0, THIRD and twice half of the rest. Evenness is twice the curve's area.
    sums = [0, THIRD, THIRD + (FIRST + SECOND) / 2, 1]
    assert lorenz_curves(pages)["owners"][25::25] == near(sums)
    assert figures.evenness == near(2 * (sums[1] + sums[2] + 1 / 2) / 4) == near(0.656531)
    assert lorenz_curves(pages)["homes"][::25] == near([0, 0, THIRD, THIRD + SECOND, 1])


def test_the_largest_owner_has_the_most_homes_and_need_not_be_the_most_seen():
    figures = figures_of(*pages_of(sample_of(), "capacity"))
    assert figures.largest_owner_share == near(SECOND + THIRD)
    assert figures.most_seen_owner_share == figures.new_homes_share == near(FIRST)


def test_the_yardstick_is_the_portfolio_seen_equally():
    even = equal_exposure_figures(sample_of([*HOMES, home("closed", price=1, owner_id="w", active=False)]))
    assert (even.price, even.capacity, even.homes_reached, even.owners_reached) == (250, 7, 4, 3)
    assert (even.new_homes_share, even.largest_owner_share, even.evenness) == near((1 / 4, 1 / 2, 1))


def test_a_dated_search_counts_each_home_at_its_total_over_the_nights():
    homes = [one | {"cleaning_fee": 50, "prices": {date(2026, 7, 3): 2 * one["price"]}} for one in HOMES]
    dated = {"check_in": date(2026, 7, 3), "check_out": date(2026, 7, 5)}
    sample = sample_of(homes, [dated, dated, {}])
    assert figures_of(*pages_of(sample, "distance")).price == 300  # of 175, 325, 475 twice, and 100, 200, 300
    assert equal_exposure_figures(sample).price == (325 + 475) / 2


def test_a_search_counts_as_often_as_it_was_made_and_an_empty_one_not_at_all():
    [pages] = pages_of(sample_of(searches=[{}, *[{"guests": 6}] * 3, {"guests": 99}]), "distance")
    figures = figures_of(pages)
    assert (figures.price, figures.capacity) == (300, 5)  # a, b, c, c, c, c
    assert figures.rating is None  # two rated places in six
    assert figures.new_homes_share == near((0.415244 + 3) / (1.989593 + 3))


def test_page_one_ends_at_fifty_and_overlap_ignores_order():
    row = [home(f"h{number:02}", 1 + number / 10, price=500 - number) for number in range(60)]
    nearest, cheapest, dearest = pages_of(sample_of(row), "distance", "price", "price-high")
    assert figures_of(nearest).homes_reached == 50
    assert (nearest.overlap(cheapest), nearest.overlap(dearest)) == (40 / 50, 1)


def test_overlap_is_search_by_search():
    row = [home(f"h{number:02}", 1 + number / 10, price=500 - number) for number in range(100)]
    nearest, cheapest = pages_of(sample_of(row, [{}, {"max_price": 450}]), "distance", "price")
    assert nearest.overlap(cheapest) == (0 + 50) / 100


def test_who_gains_and_loses():
    before, after = pages_of(sample_of(), "distance", "capacity")
    homes, owners = home_movers(before, after), owner_movers(before, after)
    assert (homes.gaining, homes.losing) == (1, 1)  # b stays second, and d is never shown
    moves = [*homes.gain_most, *homes.lose_most, *owners.gain_most, *owners.lose_most]
    assert [(one.id, one.homes, one.before, one.after) for one in moves] == [
        ("c", 1, near(THIRD), near(FIRST)),
        ("a", 1, near(FIRST), near(THIRD)),
        ("y", 1, near(THIRD), near(FIRST)),
        ("x", 2, near(FIRST + SECOND), near(SECOND + THIRD)),
    ]


def test_what_the_data_lacks_is_none_and_not_zero():
    before, after = pages_of(sample_of([home("a", 1), home("b", 2)]), "distance", "capacity")
    figures = vars(figures_of(before))
    known = {name for name, value in figures.items() if value is not None}
    assert known == {"top_tenth_share", "homes_reached", "distance_miles", "distance_bands"}
    assert lorenz_curves(before)["owners"] is owner_movers(before, after) is None


def test_a_neighbouring_markets_home_takes_a_place_but_no_share_and_its_currency_is_not_mixed_in():
    markets = MARKETS | {"Abroad": {"centre": (36.3, -86.78), "currency": "EUR"}}
    foreign = home("e", 0.1, price=9_000, capacity=8, owner_id="w", market="Abroad")
    figures = figures_of(*pages_of(sample_of([*HOMES, foreign], markets=markets), "distance"))
    assert (figures.price, figures.capacity, figures.homes_reached) == (200, 5, 3)
    assert figures.new_homes_share == near(4**-0.8 / (2**-0.8 + 3**-0.8 + 4**-0.8))
