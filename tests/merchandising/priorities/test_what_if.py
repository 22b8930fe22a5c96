from datetime import date

import pytest

from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.priorities.crowding import crowding_warning
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.priorities.table import TableFilters, filter_table, homes_table
from rankdesk.merchandising.priorities.what_if import count_overruled, what_if
from strategies.index.priorities import Priority
from tests.strategies.builders import home, ranked
from tests.support.stock import add_homes, query_of


def in_a_line(count):
    return [home(f"h{number}", number / 100) for number in range(1, count + 1)]


def named(outcome, moves):
    ids = outcome.ranking.catalog.homes["id"][moves.rows]
    return list(zip(ids, moves.before, moves.after, strict=True))


@pytest.mark.slow
def test_it_shows_who_moves_and_who_pays():
    present = ranked([*in_a_line(60), home("far", 40)])
    outcome = what_if(
        present, [Edit("far", Priority(100)), Edit("h55", Priority(70)), Edit("h58", Priority(90))]
    )
    assert named(outcome, outcome.edited) == [("h58", 58, 1), ("h55", 55, 2), ("far", 0, 0)]
    assert named(outcome, outcome.entering) == [("h58", 58, 1), ("h55", 55, 2)]
    assert named(outcome, outcome.leaving) == [("h49", 49, 51), ("h50", 50, 52)]
    assert present.catalog.homes["priority"].max() == 50


def test_it_is_what_saving_then_gives(desk, actor):
    add_homes(desk, in_a_line(8))
    window = (date(2090, 3, 1), date(2090, 3, 9))
    save_priorities(
        desk, actor, [Edit("h5", Priority(90, *window)), Edit("h6", Priority(80, *window))], "Before"
    )
    edits = [
        Edit("h5", Priority(10, *window)),
        Edit("h6", Priority(0)),
        Edit("h7", Priority(99)),
        Edit("h8", Priority(99, date(2090, 4, 1))),
    ]
    outcome = what_if(query_of(desk, as_of="2090-03-05").run(), edits)
    assert count_overruled(outcome.ranking, edits) == 1
    save_priorities(desk, actor, edits, "After")
    assert query_of(desk, as_of="2090-03-05").run().home_ids == outcome.ranking.home_ids
    assert outcome.ranking.home_ids == ["h7", "h6", "h1", "h2", "h3", "h4", "h8", "h5"]


def test_page_one_is_as_long_as_the_markets(desk, actor):
    add_homes(desk, in_a_line(30))
    edit_market(desk, actor, "Nashville", {"page_size": 10})
    present = query_of(desk, strategy="priority").run()
    outcome = what_if(present, [Edit("h20", Priority(90))])
    assert named(outcome, outcome.leaving) == [(present.home_ids[9], 10, 11)]
    crowded = what_if(present, [Edit(f"h{n + 1}", Priority(80)) for n in range(12)]).ranking
    assert "only 10 of them fit on page one" in crowding_warning(crowded)


def test_too_many_boosts_get_a_warning():
    present = ranked(in_a_line(300))

    def warning(boosted):
        return crowding_warning(
            what_if(present, [Edit(f"h{n + 1}", Priority(80)) for n in range(boosted)]).ranking
        )

    assert warning(20) is None
    assert "90 homes of the 300 in this search are boosted, and only 50" in warning(90)


def test_the_table_narrows_by_each_column(actor):
    nights = [date(2026, 3, day) for day in range(2, 32)]
    present = ranked(
        [
            home(
                "a", 1, name="Café loft", area="North", capacity=2, owner_id="7", listed_on=date(2026, 2, 1)
            ),
            home(
                "b",
                2,
                area="South",
                capacity=6,
                reviews=9,
                blocked=nights,
                last_night=date(2026, 12, 1),
                priority=70,
            ),
            home("c", 40, area="South", capacity=8, listed_on=date(2020, 1, 1)),
        ]
    )
    table = homes_table(actor, present)

    def ids(**by):
        return filter_table(table, present, TableFilters(**by))["id"].tolist()

    assert ids() == ["b", "a", "c"]
    assert (
        ids(text="LOFT cafe")
        == ids(owner="7")
        == ids(only_new=True)
        == ids(ranges={"age": (None, 30)})
        == ["a"]
    )
    assert ids(areas=("South",)) == ids(ranges={"capacity": (6, None)}) == ["b", "c"]
    assert (
        ids(ranges={"booked": (50, 50)})
        == ids(ranges={"priority": (51, None)})
        == ids(ranges={"rank": (1, 1)})
        == ["b"]
    )
