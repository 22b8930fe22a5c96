"""Writing cells that a spreadsheet shows as they are, and that an import reads back unchanged."""

import re

# A spreadsheet runs a cell that starts like this. Apostrophes count, so that the guard can be undone.
FORMULA_START = r"'*[=+\-@\t\r]"
# A mark before exactly three digits: 1,250 is a thousand and more in London, and one and a bit in Paris.
EITHER_WAY = r"-?[1-9]\d{0,2}[.,]\d{3}"

_is_formula = re.compile(FORMULA_START).match
_is_either_way = re.compile(EITHER_WAY).fullmatch


def guard(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    return f"'{text}" if _is_formula(text) else text


def spell_number(number: float) -> str:
    """The exact number, in a form whose point cannot be taken for a thousands mark."""
    text = repr(number).removesuffix(".0")
    return f"{text}0" if _is_either_way(text) else text
