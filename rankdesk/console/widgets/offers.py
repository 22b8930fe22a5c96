"""What a search with dates offers in each home: its nights and their total, with the words for both."""

from dataclasses import dataclass

import numpy as np

from strategies.base.arrays import Ints
from strategies.base.markets import Market
from strategies.base.phrases import count_noun
from strategies.base.stays import Stay, moves_within
from strategies.booking.rules import NOT_BOOKABLE
from strategies.candidates import Candidates
from strategies.index.catalog import Catalog
from strategies.search import Search


@dataclass(frozen=True)
class Offer:
    """A stay in one home, and its total with fees in the currency of the home's `market`, if it is known.

    `moved` is how many days later than the guest's dates it begins. It is None unless those are flexible
    and the home takes the stay.
    """

    market: Market
    stay: Stay
    total: float | None
    moved: int | None = None

    @property
    def total_text(self) -> str | None:
        return None if self.total is None else f"{self.market.format_money(self.total)} total"

    @property
    def nightly_text(self) -> str | None:
        """The total over the nights, which is what a price limit applies to."""
        if self.total is None:
            return None
        nightly = round(self.total / self.stay.nights, self.market.currency_decimals)
        return f"{self.market.format_money(nightly)} a night"

    @property
    def dates_text(self) -> str | None:
        return None if self.moved is None else short_dates(self.stay)

    @property
    def move_text(self) -> str | None:
        """How far the stay is from the guest's dates, such as "2 days later". None if it is on them."""
        if not self.moved:
            return None
        return f"{count_noun(abs(self.moved), 'day')} {'later' if self.moved > 0 else 'earlier'}"

    def __str__(self) -> str:
        """Such as "$533.50 total" or, with flexible dates, "$533.50 total, 4–7 Jul (2 days later)"."""
        text = ", ".join(filter(None, (self.total_text, self.dates_text)))
        return f"{text} ({self.move_text})" if self.moved else text


def offers_of(catalog: Catalog, search: Search, rows: Ints) -> list[Offer | None]:
    """Return each home's offer. It is None where the home's own price applies: with no dates, or monthly."""
    homes = Candidates(catalog, search, rows)
    if not len(rows) or not (stay := search.priced_stay) or not (quotes := homes.quotes()):
        return [None] * len(rows)
    starts = homes.bookable_starts if stay.flex_days else np.full(len(rows), NOT_BOOKABLE)
    stays = {days: stay.moved(days) for days in moves_within(stay.flex_days)}
    asked_start, offers = stay.start, list[Offer | None]()
    for row, start, total in zip(rows.tolist(), starts.tolist(), quotes.totals.tolist(), strict=True):
        market, moved = catalog.market_of(row), None if start == NOT_BOOKABLE else start - asked_start
        offer = Offer(market, stays[moved or 0], None if np.isnan(total) else total, moved)
        offers.append(None if market.is_monthly else offer)
    return offers


def short_dates(stay: Stay) -> str:
    """Format the days of check-in and check-out, such as "4–7 Jul" or "30 Jun – 3 Jul"."""
    first, last = stay.check_in, stay.check_out
    if (first.year, first.month) == (last.year, last.month):
        return f"{first.day}–{last.day} {last:%b}"
    return f"{first.day} {first:%b} – {last.day} {last:%b}"
