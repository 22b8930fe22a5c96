"""Columns that give a home's field in another way, and stand in where the field's own cell is empty."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rankdesk.ingest.parsing.columns import Column, Texts
from rankdesk.ingest.parsing.table import Table
from strategies.base.arrays import Floats, Mask
from strategies.base.fields import FIELDS, SMALLEST_DISCOUNT


@dataclass(frozen=True)
class StandIn:
    """A column that stands in for a field. `convert` turns its numbers into the field's."""

    column: Column
    convert: Callable[[Floats], Floats] = lambda numbers: numbers


def _same_as(field_name: str, name: str, label: str, *headers: str) -> StandIn:
    field = FIELDS[field_name]
    return StandIn(
        Column(
            name,
            label,
            field.kind,
            headers,
            highest=field.highest,
            words=field.words,
            units=field.units,
            lenient=True,
        )
    )


def _discounts_from(factors: Floats) -> Floats:
    """Convert multipliers of the price to percentages off. Exports write 0 where there is none."""
    percentages = np.round(100 * (1 - factors), 9)
    return np.where(factors == 0, np.nan, np.where(percentages < SMALLEST_DISCOUNT, 0, percentages))


def _price_factor(period: str) -> StandIn:
    label = f"{period.capitalize()} price factor"
    return StandIn(
        Column(f"{period}_price_factor", label, "number", highest=1, lenient=True), _discounts_from
    )


STAND_INS = {
    "price": _same_as("price", "quoted_price", "Quoted price", "price quote price per night"),
    "bathrooms": _same_as("bathrooms", "bathrooms_text", "Bathrooms in words"),
    "weekly_discount": _price_factor("weekly"),
    "monthly_discount": _price_factor("monthly"),
}


def drop_overruled_stand_ins(
    column_indexes: dict[str, int], keys: Sequence[str], chosen: Collection[str]
) -> None:
    """Leave a stand-in unread if the user has said where its field comes from, or that it is not read."""
    for name, stand_in in STAND_INS.items():
        if name in chosen and stand_in.column.name not in chosen:
            column_indexes.pop(stand_in.column.name, None)


def given_values(table: Table, name: str) -> tuple[Floats | Texts, Mask] | None:
    """Return a field's values, and the rows whose cells were passed over. None if the file lacks it."""
    stand_in, nowhere = STAND_INS.get(name), np.zeros(len(table), bool)
    passed_over = table.passed_over.get(name, nowhere)
    if stand_in is None or stand_in.column.name not in table:
        return (table.values(name), passed_over) if name in table else None
    own = table.floats(name)
    values = np.where(np.isnan(own), stand_in.convert(table.floats(stand_in.column.name)), own)
    return values, (passed_over | table.passed_over.get(stand_in.column.name, nowhere)) & np.isnan(values)
