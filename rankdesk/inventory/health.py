"""Check a market's active homes for bad data that would quietly spoil its ranking."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from models import CalendarRow, HomeRow, MarketRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.database.bulk import is_among
from rankdesk.store.catalog.calendars import load_calendars
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.packed_calendars import nights_of
from strategies.base.arrays import Floats, Ints, Mask, day_number, day_of
from strategies.base.geo import miles_from, unit_vectors
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, long_date
from strategies.candidates import Candidates
from strategies.index.calendar import NO_CALENDAR
from strategies.index.catalog import Catalog
from strategies.index.traffic import RPV_COLUMNS
from strategies.rules.base import BaseRule, Dropping
from strategies.search import Search
from strategies.search_areas import Circle
from strategies.values import label_of, values_of

Level = Literal["problem", "notice", "fine"]

EXAMPLES = 5
# A far-off home is this many miles from the centre, and this many times as far as nine in ten homes.
FAR_MILES, FAR_FACTOR = 25, 3
PRICE_OUTLIER_FACTOR = 10  # a price this many times above or below the median is an outlier
ENDING_SOON_DAYS = 30
# A missing value is only a notice while less than this share of homes lack it.
PROBLEM_SHARE = 0.2
FILTERED_VALUES = ("capacity", "bedrooms", "price")
REVIEW_VALUES = ("rating", "stars", "good_reviews", "five_star_reviews")


@dataclass(frozen=True)
class Example:
    """A home that fails a check, with what is wrong with it in `detail`."""

    home_id: str
    name: str | None
    detail: str


@dataclass(frozen=True)
class Finding:
    """One check's result. `homes` is how many fail it, `effect` why that matters and what to do."""

    check: str
    title: str
    level: Level
    homes: int
    effect: str
    examples: list[Example]


@dataclass(frozen=True)
class Health:
    """A market's data health report. `findings` has every check, the most serious first."""

    market: str
    homes: int
    strategy: str
    findings: list[Finding]

    @property
    def summary(self) -> str:
        levels = [finding.level for finding in self.findings]
        found = [count_noun(levels.count(level), level) for level in ("problem", "notice") if level in levels]
        verdict = " and ".join(found) or "Nothing wrong"
        return f"{verdict} in the {count_noun(self.homes, 'active home')} of {self.market}."


@dataclass(frozen=True, eq=False)
class _CheckContext:
    """What every check reads: a market's active `rows`, and the values and rules of its live strategy."""

    catalog: Catalog
    market: Market
    rows: Ints
    today: date
    now: datetime
    strategy: str
    reads: tuple[str, ...]
    rules: tuple[BaseRule, ...]
    examples: int

    def values(self, name: str) -> Floats:
        return values_of(self.catalog, name, self.market.currency)[self.rows]

    def finding(
        self,
        check: str,
        title: str,
        level: Level,
        failing: Mask,
        effect: str,
        detail: Callable[[int], str] = lambda index: "",
        badness: Floats | None = None,
    ) -> Finding:
        """Build a check's finding, with its worst homes as examples.

        `failing`, `badness` and the argument of `detail` are indexed like `rows`.
        """
        indexes, homes = np.flatnonzero(failing), self.catalog.homes
        keys = [homes.id_order[self.rows[indexes]], *([] if badness is None else [-badness[indexes]])]
        examples = [
            Example(homes["id"][self.rows[index]], homes["name"][self.rows[index]], detail(index))
            for index in indexes[np.lexsort(keys)[: self.examples]].tolist()
        ]
        return Finding(check, title, level if len(indexes) else "fine", len(indexes), effect, examples)


def check_health(
    snapshot: Snapshot, actor: Actor, market: Market, now: datetime, examples: int = EXAMPLES
) -> Health:
    """Run every check on a market. Each finding lists up to `examples` homes."""
    actor.require(Right.SEE_INSIDE)
    homes, live = snapshot.catalog.homes, snapshot.registry.live(market.id, now)
    rows = homes.active_in_market(market.id)
    context = _CheckContext(
        snapshot.catalog,
        market,
        rows,
        market.today(now),
        now,
        live.name,
        live.strategy.reads,
        live.strategy.rules,
        examples,
    )
    findings = [finding for check in CHECKS for finding in check(context)] if len(rows) else []
    findings.sort(key=lambda finding: ("problem", "notice", "fine").index(finding.level))
    return Health(market.name, len(rows), live.name, findings)


def homes_without_calendar(session: Session, home_ids: Collection[str]) -> list[str]:
    """Return those of these homes that are active but unbookable for lack of a calendar, in order."""
    query = select(HomeRow.id).join(MarketRow).where(MarketRow.needs_calendar.is_(True), HomeRow.active)
    has_stored = exists().where(CalendarRow.home_id == HomeRow.id, CalendarRow.first_night.is_not(None))
    lacking = set(session.scalars(query.where(is_among(HomeRow.id, home_ids), ~has_stored)))
    if lacking:  # a queued change may have given them one
        lacking -= {
            home for home, calendar in load_calendars(session, lacking).items() if nights_of(calendar)
        }
    return [home_id for home_id in dict.fromkeys(home_ids) if home_id in lacking]


def _missing_values(context: _CheckContext) -> Iterator[Finding]:
    for name in dict.fromkeys(context.reads + FILTERED_VALUES):
        missing = np.isnan(context.values(name))
        if name in REVIEW_VALUES:  # a home that nobody has reviewed yet lacks nothing
            missing &= context.values("reviews") != 0
        effects = []
        if name in context.reads:
            result = "but no home has it" if missing.all() else "and they rank lower without it"
            effects.append(f"The live strategy, {context.strategy}, uses it, {result}.")
        if name in FILTERED_VALUES:
            effects.append("A search that filters on it leaves them out.")
        # A bed in a shared room has no bedrooms to count.
        is_expected = name == "bedrooms" and context.market.is_monthly and name not in context.reads
        level: Level = "problem" if missing.mean() >= PROBLEM_SHARE and not is_expected else "notice"
        title = f"“{label_of(name)}” is missing"
        yield context.finding(f"missing:{name}", title, level, missing, " ".join(effects))


def _far_off_homes(context: _CheckContext) -> Iterator[Finding]:
    homes, market = context.catalog.homes, context.market
    miles = miles_from(
        market.centre, unit_vectors(homes["latitude"][context.rows], homes["longitude"][context.rows])
    )
    # The lower of two quantile estimates, so that a tenth of the homes being far off does not hide them.
    normal_reach = min(np.quantile(miles, 0.9, method="lower"), 3 * np.quantile(miles, 0.5, method="lower"))
    limit = max(FAR_MILES, FAR_FACTOR * float(normal_reach))
    yield context.finding(
        "far_off",
        "Far-off coordinates",
        "problem",
        miles > limit,
        f"They are over {market.format_distance(limit)} from the market's centre, where its searches do not "
        "reach. Check their coordinates, and their market.",
        lambda index: f"{market.format_distance(miles[index])} away",
        miles,
    )


def _price_outliers(context: _CheckContext) -> Iterator[Finding]:
    prices, market = context.values("price"), context.market
    # Compare with homes of the same size where there are enough, so that a mansion is not an outlier.
    sizes = np.nan_to_num(context.values("capacity")) // 2
    median = np.full(len(prices), np.median(prices[prices > 0]) if (prices > 0).any() else 1.0)
    for size in np.unique(sizes):
        if len(alike := prices[(sizes == size) & (prices > 0)]) >= 10:
            median[sizes == size] = np.median(alike)
    factor = np.maximum(prices / median, median / np.maximum(prices, 1e-9))
    yield context.finding(
        "wild_prices",
        "Wild prices",
        "problem",
        factor > PRICE_OUTLIER_FACTOR,
        f"They cost over {PRICE_OUTLIER_FACTOR} times more, or less, than is usual for their size: often a "
        "monthly rate, a placeholder or another currency. They lead the price sorts.",
        lambda index: (
            f"{market.format_money(prices[index])}; usual is {market.format_money(round(median[index]))}"
        ),
        factor,
    )


def _calendar_gaps(context: _CheckContext) -> Iterator[Finding]:
    calendar, slots = context.catalog.calendar, context.catalog.homes["slot"][context.rows]
    first, last = calendar.first_covered(slots), calendar.last_night[slots]
    today, is_empty = day_number(context.today), last < first
    left = np.where(is_empty, -np.inf, last.astype(np.float64) - today)

    def ending(index: int) -> str:
        return "covers no nights" if is_empty[index] else f"last night {long_date(day_of(last[index]))}"

    effect = "No search with dates finds them. Import a newer calendar."
    yield context.finding(
        "calendar_run_out", "Calendar has run out", "problem", left < 0, effect, ending, -left
    )
    yield context.finding(
        "calendar_ending",
        f"Calendar ends within {ENDING_SOON_DAYS} days",
        "notice",
        (left >= 0) & (left < ENDING_SOON_DAYS),
        "Searches for later dates do not find them. Import a newer calendar.",
        ending,
        -left,
    )
    yield context.finding(
        "calendar_not_started",
        "Calendar starts later",
        "notice",
        (first > today) & ~is_empty,
        "Searches for earlier dates do not find them. If they can be booked sooner, import those nights.",
        lambda index: f"first night {long_date(day_of(first[index]))}",
        first.astype(np.float64),
    )
    yield context.finding(
        "no_calendar",
        "No calendar",
        "problem" if context.market.needs_calendar else "notice",
        calendar.first_night[slots] == NO_CALENDAR,
        "No search with dates finds them, because this market requires a calendar. Import theirs, or change "
        "that under Markets."
        if context.market.needs_calendar
        else "They count as free on every night. If they have bookings, import a calendar.",
    )


def _expired_scores(context: _CheckContext) -> Iterator[Finding]:
    is_read = not set(RPV_COLUMNS).isdisjoint(context.reads)
    has_lapsed = context.market.id in context.catalog.markets_with_expired_rpv(context.now)
    yield context.finding(
        "rpv_lapsed",
        "Revenue per view has lapsed",
        "problem" if is_read else "notice",
        ~np.isnan(context.catalog.homes["rpv_30d"][context.rows]) & has_lapsed,
        "It was not refreshed for two days, so they count as average. Settings > Jobs says why.",
    )


def _hidden_by_rules(context: _CheckContext) -> Iterator[Finding]:
    market = context.market
    homes = Candidates(context.catalog, Search(market, market.centre, Circle(), context.now), context.rows)
    for rule in context.rules:
        if isinstance(rule, Dropping) and (check := rule.health_check(homes)):
            hidden = rule.drops(homes)
            yield context.finding(
                rule.kind,
                check.title,
                "problem" if hidden.mean() >= PROBLEM_SHARE else "notice",
                hidden,
                f"{rule.summary} {check.advice}",
                check.detail,
                check.badness,
            )


# The checks for what hides homes come first.
CHECKS = (
    _calendar_gaps,
    _hidden_by_rules,
    _missing_values,
    _far_off_homes,
    _price_outliers,
    _expired_scores,
)
