"""An experiment's sufficient statistics: Postgres sums searches and bookings by visitor, then by arm."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from psycopg.rows import dict_row
from sqlalchemy.orm import Session

from rankdesk.analysis.experiments.measures import CANCELLED, MEASURES, NEW_HOMES
from rankdesk.core.database.bulk import driver_connection
from rankdesk.store.catalog.experiments import Experiment
from rankdesk.tracking.attribution import (
    counts_for_visitor,
    is_cancelled_early,
    join_cancellation,
    visitor_bookings,
)
from rankdesk.tracking.impressions import FIRST_PAGES
from strategies.values import NEW_FOR_DAYS

RECENT = timedelta(days=7)
LATEST_SEARCHES = 50_000
EVERYONE = "everyone"

# "made" counts all bookings, and "bookings" only those not cancelled. "new" are those of new homes.
BOOKER_FIGURES = ("converted", "bookings", "revenue", "made", "cancelled", "new")
FIGURES = ("searches", *BOOKER_FIGURES)
PAIRS = [
    (measure.numerator, measure.denominator)
    for measure in (*MEASURES.values(), CANCELLED, NEW_HOMES)
    if measure.denominator
]
# A visitor with no booking adds nothing to these, so only those with one are joined.
BOOKERS_SUMS = ", ".join(
    [f"'{name}', sum({name})" for name in BOOKER_FIGURES]
    + [f"'{a}*{b}', sum({a} * {b})" for a, b in (*zip(BOOKER_FIGURES, BOOKER_FIGURES, strict=True), *PAIRS)]
)
END = "coalesce(%(end)s, (SELECT max(last) FROM cohorts))"

# The arm of a visitor who was in several is null.
TALLY_SQL = f"""
    WITH visitors AS MATERIALIZED (
        SELECT visitor_id, count(*) AS searches, min(market_id) AS market_id,
            min(searched_at) AS first, max(searched_at) AS last,
            CASE WHEN min({{arm}} COLLATE "C") = max({{arm}} COLLATE "C") THEN min({{arm}} COLLATE "C") END
                AS arm
        FROM searches WHERE {{condition}} GROUP BY visitor_id
    ), cohorts AS MATERIALIZED (
        SELECT arm, market_id, visitor_id IS NULL AS is_anonymous, count(*) AS visitors,
            sum(searches) AS searches, sum(searches * searches) AS squares,
            count(*) FILTER (WHERE first >= %(recent)s) AS recent, min(first) AS first, max(last) AS last
        FROM visitors GROUP BY 1, 2, 3
    ), reported AS MATERIALIZED {visitor_bookings("{condition}", since="(SELECT min(first) FROM cohorts)")},
    reporters AS MATERIALIZED (
        -- IS TRUE makes Postgres hash the few who booked, and not every visitor.
        SELECT * FROM visitors WHERE (visitor_id IN (SELECT visitor_id FROM reported)) IS TRUE
    ), counted AS MATERIALIZED (
        SELECT arm, visitors.visitor_id, searches, reported.home_id, coalesce(reported.revenue, 0) AS revenue,
            cancellation.id IS NULL AS not_cancelled, {is_cancelled_early("reported")} AS is_cancelled_soon,
            CASE WHEN homes.id IS NULL THEN false
                WHEN listed_on IS NOT NULL
                THEN (reported.occurred_at AT TIME ZONE time_zone)::date - listed_on <= {NEW_FOR_DAYS}
                ELSE coalesce((
                    SELECT before -> 'reviews' FROM home_changes AS past
                    JOIN changes ON changes.id = past.revision
                    WHERE past.home_id = homes.id AND at > reported.occurred_at AND before ? 'reviews'
                    ORDER BY past.revision LIMIT 1
                ), to_jsonb(reviews), 'null') IN ('null', '0')
            END AS is_new
        FROM reported JOIN reporters AS visitors USING (visitor_id)
        {join_cancellation("reported")}
        LEFT JOIN homes ON homes.id = reported.home_id
        LEFT JOIN markets ON markets.id = homes.market_id
        WHERE arm IS NOT NULL AND {counts_for_visitor("reported", "visitors.market_id", "first", END)}
    ), bookers AS (
        SELECT arm, searches, bool_or(not_cancelled)::int AS converted, count(*) AS made,
            count(*) FILTER (WHERE not_cancelled) AS bookings,
            coalesce(sum(revenue) FILTER (WHERE not_cancelled), 0) AS revenue,
            count(*) FILTER (WHERE is_cancelled_soon) AS cancelled,
            count(*) FILTER (WHERE not_cancelled AND is_new) AS new
        FROM counted GROUP BY arm, visitor_id, searches
    )
    SELECT cohorts.*, sums, by_home FROM cohorts
    LEFT JOIN (SELECT arm, json_build_object({BOOKERS_SUMS}) AS sums FROM bookers GROUP BY arm) AS summed
        USING (arm)
    LEFT JOIN (
        SELECT arm, array_agg(bookings ORDER BY home_id) AS by_home
        FROM (
            SELECT arm, home_id, count(*) AS bookings FROM counted WHERE not_cancelled GROUP BY 1, 2
        ) AS each_home
        GROUP BY arm
    ) AS spread USING (arm)
"""
SERVING_STATS_SQL = f"""
    SELECT arm, count(*) AS searches, percentile_disc(0.99) WITHIN GROUP (ORDER BY latency_ms) AS p99,
        count(*) FILTER (WHERE version_id <> arms.version) AS other_order,
        count(*) FILTER (WHERE CASE WHEN arms.size IS NOT NULL THEN least(arms.size, total) <> (
            SELECT cardinality(home_ids) FROM {FIRST_PAGES} AS page WHERE search_id = latest.id
        ) END) AS other_size
    FROM (
        SELECT id, arm, latency_ms, version_id, total FROM searches
        WHERE market_id = %(market)s AND searched_at BETWEEN %(start)s AND %(end)s AND experiment = %(name)s
        ORDER BY searched_at DESC LIMIT {LATEST_SEARCHES}
    ) AS latest
    JOIN unnest(%(arms)s::text[], %(versions)s::bigint[], %(sizes)s::int[]) AS arms (arm, version, size)
        USING (arm)
    GROUP BY arm
"""


@dataclass
class Tally:
    """One arm's totals. `by_home` has the number of bookings of each booked home.

    `sums` has each of `FIGURES` summed over its visitors, and sums of products such as "revenue*searches".
    """

    visitors: int = 0
    sums: dict[str, float] = field(default_factory=dict)
    by_home: list[int] = field(default_factory=list)

    def total(self, name: str | None) -> float:
        """Return the sum of a figure, or the number of visitors for None."""
        return self.visitors if name is None else self.sums.get(name, 0)


@dataclass
class Tallies:
    """The tally of each arm, and the times of the first and last search.

    `recent_visitors` first came in the last week. `mixed_visitors`, who were in several arms, and
    `anonymous_searches`, which have no visitor id, are left out of the arms.
    """

    arms: dict[str, Tally] = field(default_factory=dict)
    markets: Counter[int] = field(default_factory=Counter)
    recent_visitors: int = 0
    mixed_visitors: int = 0
    anonymous_searches: int = 0
    first: datetime | None = None
    last: datetime | None = None

    @property
    def visitors(self) -> int:
        return sum(tally.visitors for tally in self.arms.values())


@dataclass(frozen=True)
class ServingStats:
    """An arm's latest searches: their p99 latency in ms, and how many overrode its order or page size."""

    searches: int = 0
    p99: float | None = None
    other_order: int = 0
    other_size: int = 0


def tally_experiment(session: Session, experiment: Experiment, now: datetime) -> Tallies:
    """Tally an experiment's arms. An imported experiment ends with its last search."""
    end = experiment.stopped_at or (None if experiment.is_imported else now)
    parameters = {"name": experiment.name, "end": end, "recent": now - RECENT}
    return _tally(session, "arm", "experiment = %(name)s", parameters)


def tally_market(session: Session, market_id: int, start: datetime, end: datetime) -> Tallies:
    """Tally all of a market's visitors, as the one arm `EVERYONE`."""
    condition = "(market_id = %(market)s AND searched_at BETWEEN %(start)s AND %(end)s)"
    parameters = {"market": market_id, "start": start, "end": end, "recent": end - RECENT}
    return _tally(session, f"'{EVERYONE}'", condition, parameters)


def serving_stats(session: Session, experiment: Experiment, now: datetime) -> dict[str, ServingStats]:
    """Return the serving statistics of each arm, by name."""
    arms = experiment.arms
    parameters = {
        "name": experiment.name,
        "market": experiment.market_id,
        "start": experiment.started_at,
        "end": experiment.stopped_at or now,
        "arms": [arm.name for arm in arms],
        "versions": [arm.version.id if arm.version else None for arm in arms],
        "sizes": [arm.page_size for arm in arms],
    }
    found = {row.pop("arm"): ServingStats(**row) for row in _rows(session, SERVING_STATS_SQL, parameters)}
    return {arm.name: found.get(arm.name, ServingStats()) for arm in arms}


def _tally(session: Session, arm: str, condition: str, parameters: Mapping[str, Any]) -> Tallies:
    """Tally the searches that meet the SQL `condition`, grouped by the SQL expression `arm`."""
    tallies, rows = Tallies(), _rows(session, TALLY_SQL.format(arm=arm, condition=condition), parameters)
    for row in rows:
        tallies.markets[row["market_id"]] += row["visitors"]
        if row["is_anonymous"]:
            tallies.anonymous_searches += int(row["searches"])
        elif row["arm"] is None:
            tallies.mixed_visitors += row["visitors"]
        else:
            tally = tallies.arms.setdefault(row["arm"], Tally(0, row["sums"] or {}, row["by_home"] or []))
            tally.visitors += row["visitors"]
            tallies.recent_visitors += row["recent"]
            for name, column in (("searches", "searches"), ("searches*searches", "squares")):
                tally.sums[name] = tally.total(name) + float(row[column])
    if rows:
        tallies.first, tallies.last = min(row["first"] for row in rows), max(row["last"] for row in rows)
    return tallies


def _rows(session: Session, query: str, parameters: Mapping[str, Any]) -> list[dict[str, Any]]:
    with driver_connection(session).cursor(row_factory=dict_row) as cursor:
        # Just after an import Postgres expects few rows, and would join them pair by pair.
        cursor.execute("SET LOCAL work_mem = '128MB'; SET LOCAL jit = off; SET LOCAL enable_nestloop = off")
        return cursor.execute(query.encode(), parameters, prepare=False).fetchall()
