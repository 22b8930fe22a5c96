import random
from datetime import date

import pytest

from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.priorities.rank_targets import priority_needed
from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.index.priorities import Priority
from strategies.signals.decay import ClosenessSignal
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy
from tests.strategies.builders import catalog_of, home, ranked, search_of
from tests.support.stock import add_homes, order_of, query_of

STRATEGIES = {
    **{name: BUILT_IN[name][1] for name in ("onion", "onion-classic", "balanced", "priority", "reviews")},
    "light": Strategy(signals=(PrioritySignal(weight=0.05), ClosenessSignal())),
    "negative": Strategy(signals=(PrioritySignal(weight=-1), ClosenessSignal())),
    "none": Strategy(signals=(ClosenessSignal(),)),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", STRATEGIES)
def test_it_agrees_with_trying_every_priority(name):
    chance = random.Random(name)
    homes = [
        home(
            f"h{number}",
            chance.choice([0.1, 0.1, 3, 7, 12]) * chance.choice([1, 1, chance.uniform(0.5, 1.2)]),
            capacity=chance.choice([2, 4, 8, None]),
            five_star_reviews=chance.choice([0, 9, 99]),
            priority=chance.choice([50, 50, 50, 0, 70, 100]),
            owner_id=f"o{number % 7}",
            price=100 + number % 2 * number,
        )
        for number in range(120)
    ]
    homes[0]["dated"] = [{"priority": 5, "last_day": date(2030, 1, 1), "set_at": 1}]
    catalog, strategy = catalog_of(homes), STRATEGIES[name]
    search = search_of(catalog)
    present = rank(catalog, strategy, search)
    for home_id in ("h0", "h1", "h2", "h3", "h4"):
        ranks = [
            rank(
                catalog.with_changes(priorities={home_id: [Priority(score)]}), strategy, search
            ).home_ids.index(home_id)
            + 1
            for score in range(101)
        ]
        for target in (1, 3, 4, 13, 14, 30, 50, 100, 500):
            enough = [score for score in range(101) if ranks[score] <= target]
            answer = priority_needed(present, int(catalog.homes.rows_of([home_id])[0]), target)
            assert (answer.priority and answer.priority.score, answer.rank) == (
                (enough[0], ranks[enough[0]]) if enough else (None, min(ranks))
            )


@pytest.mark.parametrize("asked", [Priority(50), Priority(50, None, date(2090, 1, 9))])
@pytest.mark.parametrize("earlier", [Priority(20), Priority(20, date(2020, 1, 1), date(2090, 3, 31))])
def test_saving_the_answer_gives_the_rank_that_it_promises(desk, actor, earlier, asked):
    add_homes(desk, [home(f"h{number}", number / 2) for number in range(20)])
    save_priorities(desk, actor, [Edit("h15", earlier), Edit("h15", Priority(99, date(2090, 1, 1)))], "Why")
    query = query_of(desk, strategy="priority")
    answer = priority_needed(query.run(), query.snapshot.row_of("h15"), 7, asked)
    save_priorities(desk, actor, [Edit("h15", answer.priority)], "As promised")
    assert order_of(desk, strategy="priority").index("h15") + 1 == answer.rank <= 7
    assert answer.priority.live_until == (asked.live_until or earlier.live_until)


def test_dates_that_leave_out_the_search_promise_nothing():
    present = ranked([home("a", 1), home("x", 2)])
    answer = priority_needed(present, int(present.rows[1]), 1, Priority(50, stay_from=date(2090, 1, 1)))
    assert (answer.priority, answer.rank) == (None, 2)
    assert "for stays from 1 January 2090 does not apply to this search" in answer.reason


def test_the_command_gives_the_dates_to_save(desk, actor, command):
    add_homes(desk, [home("a", 1), home("x", 2)])
    save_priorities(desk, actor, [Edit("x", Priority(20, None, date(2090, 3, 31)))], "Why")
    answer = command("priority", "needed", "x", "--market", "Nashville", "--rank", 1, "--format", "json").json
    assert (answer["live_until"], answer["stay_from"], answer["rank"]) == ("2090-03-31", None, 1)
    assert f"Priority {answer['priority']} until 31 March 2090 puts it at rank 1" in answer["reason"]


def reason(homes, strategy, target, **search):
    present = ranked(homes, strategy, **search)
    answer = priority_needed(present, int(present.catalog.homes.rows_of(["x"])[0]), target)
    assert answer.priority is None
    return answer.reason


def test_it_says_why_no_priority_can_do_it():
    core = [home(f"c{number}", 0.1, capacity=4, priority=100) for number in range(5)]
    homes = [*core, home("x", 7, capacity=2)]
    assert "Sleeps 2; the search was for 4" in reason(homes, "onion", 1, guests=4)
    assert "“5–10 mi”, gets no place before rank 4" in reason(homes, "onion", 3)
    stale = [*core, home("x", confirmed_on=date(2020, 1, 1))]
    assert "a filter or page rule removed" in reason(stale, "balanced", 3)
    assert "plain sort" in reason(homes, "distance", 3)
    assert "Even priority 100 only gets it to rank 6" in reason(homes, "priority", 3)
