"""Reading the prices that a file of events says its guests were shown."""

import numpy as np

from models import MarketRow
from rankdesk.core.errors import command_hint
from rankdesk.ingest.kinds.events.search_fields import first_rows
from rankdesk.ingest.parsing.headers import header_key
from rankdesk.ingest.parsing.numbers import same_currency
from rankdesk.ingest.parsing.table import Table
from strategies.base.arrays import Floats, Ints, Mask
from strategies.base.phrases import count_noun

PRICE_FIELDS = ("shown_price", "shown_total")
MIN_ALIKE_SEARCHES = 3  # that give all their homes one amount, before a column is taken to be the search's


def shown_prices(
    table: Table, markets: dict[int, MarketRow], row_markets: Ints, is_chosen: Mask
) -> dict[str, Floats]:
    """Return each of `PRICE_FIELDS` that can be trusted, by row. `is_chosen` marks clicks and bookings.

    A price never makes its row bad. One that is left out gets a warning.
    """
    prices = {}
    for field in filter(table.__contains__, PRICE_FIELDS):
        amounts = np.where(table.floats(field) > 0, table.floats(field), np.nan)
        title = f"“{table.title(field)}”"
        if field not in table.layout.chosen and (doubt := _doubt(table, amounts, is_chosen)):
            remedy = f"If it is what guests were shown, map it{command_hint(f'--column {field}=HEADER')}."
            table.warnings.append(f"The column {title} is left out, because it {doubt}. {remedy}")
            continue
        for market in map(markets.get, np.unique(row_markets).tolist()):
            sign = market and table.currency(field, row_markets == market.id)
            if market and sign and not same_currency(sign, market.currency):
                amounts[row_markets == market.id] = np.nan
                table.warnings.append(
                    f"The column {title} is left out for {market.name}, because it is marked {sign} and "
                    f"prices there are in {market.currency}."
                )
        if unread := int((table.good & np.isnan(table.floats(field)) & ~table.cells(field).blank).sum()):
            table.warnings.append(f"No price could be read from {title} in {count_noun(unread, 'row')}.")
        prices[field] = amounts
    if not any(field in table for field in PRICE_FIELDS):
        _note_plain_price(table)
    return prices


def _doubt(table: Table, amounts: Floats, is_chosen: Mask) -> str | None:
    """Say why a column seems to hold something else than each home's price, such as a booking's value."""
    is_given, searches = ~np.isnan(amounts), table.texts("search_id").codes
    if is_given.any() and not is_chosen.all() and not (is_given & ~is_chosen).any():
        return "is filled only for homes that were clicked or booked"
    has_several = np.bincount(searches[is_given]) > 1
    differs = is_given & (amounts != amounts[first_rows(table, is_given)[searches]])
    if np.count_nonzero(has_several) >= MIN_ALIKE_SEARCHES and not differs.any():
        return "is the same for all homes of each search"
    return None


def _note_plain_price(table: Table) -> None:
    """Point out a column called just "price", which may be for a night or the stay, then or today."""
    for title in table.layout.unused_titles:
        if header_key(title) == "price":
            table.notes.append(
                f"The column “{title}” is not read, because its name does not say what it is. If guests were "
                f"shown it, map it to the price shown{command_hint(f'--column shown_price={title}')} or, "
                "if it is for a whole stay, to the total shown"
                f"{command_hint(f'--column shown_total={title}')}."
            )
