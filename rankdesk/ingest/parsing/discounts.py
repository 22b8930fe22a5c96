"""Parsing discounts, which files give as percentages, as fractions, or as multipliers of the price."""

import numpy as np

from rankdesk.ingest.parsing.columns import Column, InvalidCells, ParsedColumn, Texts
from rankdesk.ingest.parsing.numbers import check_range
from strategies.base.arrays import Floats
from strategies.base.fields import SMALLEST_DISCOUNT

# Limits on a column of fractions that has a discount of over a half. As multipliers, such a column would
# take two thirds off most homes' prices.
MEDIAN_FRACTION, LARGEST_FRACTION = 0.35, 0.75


def read_discounts(parsed: ParsedColumn, cells: Texts, column: Column) -> ParsedColumn:
    """Convert a column of numbers to percentages off the price.

    A workbook holds a cell that shows 10% as 0.1. Bare numbers up to 1 are read so only where they cannot
    well be multipliers, and the column has no larger ones.
    """
    numbers = parsed.values
    assert isinstance(numbers, np.ndarray)
    is_marked = cells.matches(f"(?i:.*(?:{column.units}))")
    if not (numbers > 0).any():  # as in "-10%"
        numbers = np.where(is_marked, np.abs(numbers), numbers)
    has_percentages = bool((numbers[~is_marked] > 1).any())
    is_small = ~is_marked & (numbers > 0) & (numbers < 1 if has_percentages else numbers <= 1)
    description, invalid_cells = "percentages", parsed.invalid_cells
    if is_small.any() and not has_percentages and _are_fractions(numbers[is_small]):
        numbers, description = (
            np.where(is_small, np.round(numbers * 100, 9), numbers),
            "fractions of the price",
        )
    elif is_small.any():
        factor = column.label.lower().replace("discount", "price factor")
        cause = (
            "could be the share taken off the price or the share left to pay; write it with a % sign or, if "
            f"0.9 means 10% off, map this column to the {factor}"
        )
        numbers = np.where(is_small, np.nan, numbers)
        invalid_cells.append(InvalidCells(is_small, cause, is_unreadable=True))
    is_tiny = (numbers > 0) & (numbers < SMALLEST_DISCOUNT)
    invalid_cells.append(InvalidCells(is_tiny, f"is a discount of less than {SMALLEST_DISCOUNT}%"))
    return check_range(ParsedColumn(numbers, description, invalid_cells), column)


def _are_fractions(numbers: Floats) -> bool:
    largest = numbers.max()
    return bool(largest <= 0.5 or (largest <= LARGEST_FRACTION and np.median(numbers) <= MEDIAN_FRACTION))
