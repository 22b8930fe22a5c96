from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest

from rankdesk.admin.demo import bengaluru, tenants
from rankdesk.admin.demo.markets import DEMO_MARKET, add_demo, add_demo_on_first_start, remove_demo
from rankdesk.analysis.experiments.lookup import list_experiments
from rankdesk.analysis.experiments.readouts import read_out
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.replay import replay
from strategies.base.arrays import day_number, day_of
from strategies.booking.prices import FEE_FIELDS
from strategies.index.terms import TERMS, unpack_runs
from tests.strategies.builders import home
from tests.support.stock import add_homes, query_of
from tests.tracking.events.guests import rows


@pytest.mark.slow
def test_the_demo_has_towers_downtown_and_large_houses_further_out(desk, actor, demo):
    ranking = query_of(desk, market=DEMO_MARKET).run()
    homes = ranking.catalog.homes
    sleeps = homes["capacity"][ranking.rows]
    assert ranking.search.market.is_demo
    assert 1900 < len(homes) < 2100
    assert np.median(sleeps[ranking.miles < 1]) <= 4 < 8 <= np.median(sleeps[ranking.miles > 8])
    assert max(Counter(zip(homes["latitude"], homes["longitude"], strict=True)).values()) > 15
    assert (homes["reviews"] == 0).sum() > 50
    assert (homes["priority"] != 50).any()
    assert len(ranking.catalog.dated_priorities.home_ids)
    assert rows(desk, "SELECT source FROM searches UNION SELECT source FROM events") == [("simulated",)]
    assert {("booking",), ("cancellation",), ("click",)} < set(rows(desk, "SELECT type FROM events"))
    running, finished = (read_out(desk, actor, one.name) for one in list_experiments(desk, actor))
    assert (running.experiment.state, finished.experiment.state) == ("running", "stopped")
    assert running.verdict.outcome != "withheld"
    assert finished.winner.strategy == "onion"


def test_the_demo_has_seasons_weekend_rates_fees_and_stay_rules(desk, demo):
    catalog, [market] = desk.snapshot().catalog, desk.snapshot().markets
    start = day_number(market.today(datetime.now(UTC)))
    days = [day_of(start + ahead) for ahead in range(364)]
    tables = {
        term: np.array([unpack_runs(term, packed, start, start + 364) for (packed,) in stored])
        for term in TERMS
        if (stored := rows(desk, f"SELECT {term} FROM calendars WHERE {term} <> '' LIMIT 200"))
    }
    assert tables.keys() == set(TERMS) - {"max_nights"}

    def mean_price(month, weekday):
        return tables["price"][:, [(day.month, day.weekday()) == (month, weekday) for day in days]].mean()

    assert 1.2 * mean_price(1, 1) < mean_price(10, 1) < mean_price(10, 5) / 1.2
    assert market.service_fee == 12
    for name in (*FEE_FIELDS, "max_nights", "bathrooms"):
        assert (catalog.homes[name] > 0).sum() > 400, name
    assert not (catalog.homes["max_nights"] < catalog.homes["min_nights"]).any()


@pytest.mark.slow
def test_an_external_database_gets_it_only_on_request(desk, command):
    add_demo_on_first_start(desk)
    assert not desk.snapshot().markets
    assert command("demo").code == 0
    assert "already there" in command("demo").err


def test_a_removed_demo_does_not_come_back_by_itself(desk, actor, demo):
    remove_demo(desk, actor)
    add_demo_on_first_start(Desk(desk.engine, Settings()))
    assert not len(desk.snapshot().catalog.homes)
    for table in ("searches", "search_pages", "events", "experiments"):
        assert rows(desk, f"SELECT count(*) FROM {table}") == [(0,)]


def test_it_never_joins_real_homes(desk, actor):
    add_homes(desk, [home("a")])
    with pytest.raises(RankdeskError, match="never stand beside real"):
        add_demo(desk, actor)


@pytest.mark.slow
def test_bengaluru_gives_every_rule_work_and_comes_and_goes_beside_nashville(
    desk, demo, command, monkeypatch
):
    monkeypatch.setattr(bengaluru, "HOMES", 2_000)
    monkeypatch.setattr(bengaluru, "REPOSTS", 100)
    monkeypatch.setattr(tenants, "SEARCHES", 30)
    assert command("demo", "bengaluru").code == 0
    here = {"market": "Bengaluru (demo)", "strategy": "balanced"}
    assert command("reposts", "list", "--market", here["market"]).err.startswith("100 re-posts")
    rankings = [query_of(desk, **here, place=one.name).run() for one in bengaluru.LOCALITIES]
    worked = {one.rule.kind for ranking in rankings for one in ranking.drops}
    worked |= {one.rule.kind for own in rankings for one in own.moves if (one.before != one.after).any()}
    assert worked == {rule.kind for rule in rankings[0].strategy.rules}
    [(shuffled,), *_] = rows(desk, "SELECT id FROM searches WHERE randomized")
    asked = replay(desk, SYSTEM, shuffled).query.search
    assert (asked.market.currency, asked.market.distance_unit, asked.stay.is_move_in) == ("INR", "km", True)
    assert "Removed Bengaluru (demo)." in command("demo", "bengaluru", "--remove").err
    assert [market.name for market in desk.snapshot().markets] == [DEMO_MARKET]
    assert rows(desk, "SELECT count(DISTINCT market_id) FROM searches") == [(1,)]
