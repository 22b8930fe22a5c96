"""What would help: things that could change about a home, each tried by ranking again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankdesk.calendars import pack
from rankdesk.priorities.edits import Edit
from rankdesk.priorities.what_if import with_edits
from rankdesk.standing.figures import Figures, Ranks, ranks_over
from rankdesk.standing.subjects import Subject
from strategies.calendar import NO_END
from strategies.candidates import Candidates
from strategies.catalog import Catalog
from strategies.explain import exclusions
from strategies.homes import columns_of
from strategies.learned.features import feature_named
from strategies.phrases import count
from strategies.priorities import Priority
from strategies.search import Search
from strategies.signals.learned import LearnedSignal
from strategies.strategy import Strategy
from strategies.values import columns_behind, values_of

MOST_TRIED = 25  # odd, so that the search with the usual rank is among them
MORE_PRIORITY = 10
# A model's features that vary by search name no columns. These are the ones that a change here can alter.
MATCHED = {"spare_beds": ("capacity",), "budget_share": ("price",)}


@dataclass(frozen=True)
class Lever:
    """A change, with the usual rank and the number of searches that show the home, before and after."""

    change: str
    rank_before: int | None
    rank_after: int | None
    found_before: int
    found_after: int

    @property
    def lifts(self) -> bool:
        return bool(self.rank_before and self.rank_after and self.rank_after < self.rank_before)

    @property
    def helps(self) -> bool:
        return self.lifts or self.found_after > self.found_before


def levers_for(
    subject: Subject, strategy: Strategy, searches: Sequence[Search], ranks: Ranks, failed: frozenset[str]
) -> list[Lever]:
    """The most helpful first, given the home's rank in each search and the filters that it fails in any.

    Ranks are compared on searches that show the home today: all of them, or 25 spread from its best rank to
    its worst. A home that none shows is ranked in those that the change opens.
    """
    if not searches:
        return []
    before, row = Figures.of(ranks), subject.row
    shown = np.argsort(ranks, kind="stable")[len(ranks) - before.found :]
    missing = [search for search, rank in zip(searches, ranks, strict=True) if not rank]
    levers = []
    for change, catalog, reorders in _changes(subject, strategy, searches, failed):
        opened = [search for search in missing if not exclusions(catalog, strategy, search, row)]
        after = before.usual
        if reorders or not before.found:
            tried = _spread([searches[number] for number in shown] or opened)
            after = Figures.of(ranks_over(catalog, strategy, tried, np.array([row]))[:, 0]).usual
        levers.append(Lever(change, before.usual, after, before.found, before.found + len(opened)))
    return sorted(levers, key=_gain, reverse=True)


def _gain(lever: Lever) -> float:
    """By how many times it is shown more often and higher up."""
    return (
        lever.found_after / max(lever.found_before, 0.5) * (lever.rank_before or 1) / (lever.rank_after or 1)
    )


def _spread(searches: list[Search]) -> list[Search]:
    if len(searches) <= MOST_TRIED:
        return searches
    return [
        searches[int(place)] for place in (np.arange(MOST_TRIED) + 0.5) * (len(searches) - 1) / MOST_TRIED
    ]


def _changes(
    subject: Subject, strategy: Strategy, searches: Sequence[Search], failed: frozenset[str]
) -> Iterator[tuple[str, Catalog, bool]]:
    """Each change in words, the catalog with it made, and whether it can alter the order."""
    catalog = subject.catalog
    read = _columns_read(strategy, catalog)
    for change, details, opens in _details(subject):
        reorders = not read.isdisjoint(details)
        if reorders or opens in failed:
            yield change, catalog.changed(homes=columns_of([{"id": subject.id} | details])), reorders
    if "reposts" in failed:
        apart = catalog.changed(homes=columns_of([{"id": subject.id, "repost_group": np.nan}]))
        yield "If it is a different home, having our staff overrule the match", apart, False
    yield from _calendars(subject, searches, failed)
    if subject.inside and any(signal.name == "priority" for signal in strategy.signals):
        present = int(Candidates(catalog, searches[0], np.array([subject.row])).priorities()[0])
        if present < 100:
            raised = Priority(min(present + MORE_PRIORITY, 100), live_from=searches[0].today)
            change = f"A priority of {raised.score} instead of {present} (staff only)"
            yield change, with_edits(catalog, [Edit(subject.id, raised)]), True


def _columns_read(strategy: Strategy, catalog: Catalog) -> set[str]:
    read = {column for name in strategy.reads for column in columns_behind(name)}
    for signal in strategy.signals:
        if isinstance(signal, LearnedSignal) and (model := catalog.learned.models.get(signal.model)):
            for one in model.inputs:
                read.update(MATCHED.get(one.feature) or feature_named(one.feature).columns)
    return read


def _details(subject: Subject) -> Iterator[tuple[str, dict[str, Any], str | None]]:
    """Changes to its details, each with the filter that it may get the home past."""
    home = subject.catalog.homes.record(subject.row)
    if not home["active"]:
        yield "Activating it again", {"active": True}, "active"
    # Where the data has no ratings, the only rated home would leap to the top, which none really can.
    good = values_of(subject.catalog, "good_reviews", subject.market.currency)
    if not np.isnan(good[subject.catalog.homes.rows_in_market(subject.market.id)]).all():
        yield "Ten more five-star reviews", _with_five_stars(home, 10), None
    if (capacity := home["capacity"]) and not subject.market.is_monthly:  # a tenancy takes no extra beds
        yield f"Sleeping {capacity + 2} instead of {capacity}", {"capacity": capacity + 2}, "guests"
    if price := home["price"]:
        lower = round(price * 0.9, 0 if price >= 20 else 2)
        money = subject.market.money
        yield f"A price of {money(lower)} instead of {money(price)}", {"price": lower}, "price"
    if home["reply_hours"] is None or home["reply_hours"] > 1:
        yield "Answering guests within an hour", {"reply_hours": 1}, None
    yield "Ten more photos", {"photo_count": (home["photo_count"] or 0) + 10}, None
    if home["confirmed_on"] != subject.today:
        yield "Confirming its availability today", {"confirmed_on": subject.today}, "stale"


def _with_five_stars(home: dict[str, Any], more: int) -> dict[str, Any]:
    reviews, rating, five_stars = home["reviews"] or 0, home["rating"], home["five_star_reviews"]
    rated = reviews if rating else 0
    details = {"reviews": reviews + more, "rating": ((rating or 0) * rated + 5 * more) / (rated + more)}
    if five_stars is not None or rated < reviews:
        details["five_star_reviews"] = (five_stars or 0) + more
    return details


def _calendars(
    subject: Subject, searches: Sequence[Search], failed: frozenset[str]
) -> Iterator[tuple[str, Catalog, bool]]:
    """Changes to its calendar. Nights that are booked stay booked."""
    stays = [search.stay for search in searches if search.stay]
    if failed.isdisjoint(("min_nights", "no_calendar", "calendar_start", "calendar_end")):
        return
    catalog, calendar = subject.catalog, subject.catalog.calendar
    slot = catalog.homes["slot"][subject.row : subject.row + 1]
    start, stop = min(stay.start for stay in stays), max(stay.stop for stay in stays)
    first, last = int(calendar.first_covered(slot)[0].clip(start, stop)), int(calendar.last_night[slot[0]])

    def covering(first: int, last: int, minimum: int | None = None) -> Catalog:
        nights = range(first, stop)
        blocked = np.isin(nights, calendar.blocked_nights(slot[0], first, stop))
        minimums = np.array([minimum or calendar.minimum_stay(slot, night)[0] for night in nights], np.int64)
        packed = pack(first, blocked, None if last == NO_END else last, minimums)
        return catalog.changed(calendars={subject.id: packed})

    if "no_calendar" in failed:  # until it has one, no other change to its nights can help
        yield "Giving it a calendar with its nights free", covering(start, NO_END), False
        return
    if "min_nights" in failed:
        shortest = min(stay.nights for stay in stays)
        yield f"Taking stays of {count(shortest, 'night')}", covering(first, last, shortest), False
    if "calendar_start" in failed:
        yield "Opening its calendar for earlier nights", covering(start, last), False
    if "calendar_end" in failed:
        yield "Opening its calendar further ahead", covering(first, stop - 1), False
