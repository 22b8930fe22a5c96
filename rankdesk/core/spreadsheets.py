"""Writing cells that a spreadsheet shows as they are, and that an import reads back unchanged."""

import re

# A spreadsheet runs a cell that starts like this as a formula (CSV injection). Leading apostrophes match too,
# so that an import can undo the escaping exactly.
FORMULA_START = r"'*[=+\-@\t\r]"
# A separator before exactly three digits is ambiguous: 1,250 is 1250 in London and 1.25 in Paris.
AMBIGUOUS_NUMBER = r"-?[1-9]\d{0,2}[.,]\d{3}"

_is_formula = re.compile(FORMULA_START).match
_is_ambiguous_number = re.compile(AMBIGUOUS_NUMBER).fullmatch


def escape_formula(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula."""
    return f"'{text}" if _is_formula(text) else text


def format_cell_number(number: float) -> str:
    """Format a number exactly, adding a zero if its point could be read as a thousands separator."""
    text = repr(number).removesuffix(".0")
    return f"{text}0" if _is_ambiguous_number(text) else text
