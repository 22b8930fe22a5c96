"""The fields of a home: one list for storage, imports, exports, forms and signals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from strategies.base.arrays import Column, Floats, day_number, day_of

Kind = Literal["text", "number", "whole", "money", "date", "flag", "tags"]
GENDERS = ("women", "men", "any")

# Signals name a further column of a home as `attributes.<column>`.
ATTRIBUTE_PREFIX = "attributes."


@dataclass(frozen=True)
class HomeField:
    """A field, with the range its values must lie in."""

    name: str
    label: str
    kind: Kind
    lowest: float = 0
    highest: float = 1_000_000_000
    zero_is_unknown: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "whole", "money", "date")

    def column(self, values: Sequence[Any]) -> Column:
        """Values as a column: floats with NaN for unknown numbers and dates, objects for the rest."""
        if self.kind == "date":
            return np.array([None if day is None else day_number(day) for day in values], np.float64)
        if self.is_numeric:
            return self.of_numbers(np.array(values, np.float64))
        if self.kind == "flag":
            return np.array([value is not False for value in values], bool)
        if self.kind == "tags":
            return objects(tuple(tags or ()) for tags in values)
        return objects(values)

    def of_numbers(self, numbers: Floats) -> Floats:
        return np.where(numbers == 0, np.nan, numbers) if self.zero_is_unknown else numbers

    def value(self, cell: Any) -> Any:
        """One cell of a column as a plain Python value, None if unknown."""
        if not self.is_numeric:
            return bool(cell) if self.kind == "flag" else cell
        if cell != cell:
            return None
        if self.kind == "date":
            return day_of(cell)
        return int(cell) if self.kind == "whole" else float(cell)


def objects(values: Iterable[Any]) -> Column:
    return np.fromiter(values, object)


FIELDS = {
    field.name: field
    for field in (
        HomeField("id", "Id", "text"),
        HomeField("name", "Name", "text"),
        HomeField("area", "Area", "text"),
        HomeField("latitude", "Latitude", "number", -90, 90),
        HomeField("longitude", "Longitude", "number", -180, 180),
        HomeField("capacity", "Sleeps", "whole", highest=10_000),
        HomeField("bedrooms", "Bedrooms", "whole", highest=10_000),
        HomeField("price", "Price", "money", highest=1e12),
        HomeField("rating", "Rating", "number", highest=5, zero_is_unknown=True),
        HomeField("reviews", "Reviews", "whole"),
        HomeField("five_star_reviews", "Five-star reviews", "whole"),
        HomeField("home_type", "Home type", "text"),
        HomeField("tags", "Tags", "tags"),
        HomeField("owner_id", "Owner", "text"),
        HomeField("building", "Building", "text"),
        HomeField("address", "Address", "text"),
        HomeField("min_nights", "Minimum nights", "whole"),
        HomeField("listed_on", "Listed on", "date"),
        HomeField("confirmed_on", "Availability confirmed on", "date"),
        HomeField("active", "Active", "flag"),
        HomeField("gender", "Gender", "text"),
        HomeField("photo_count", "Photos", "whole"),
        HomeField("photo_url", "Photo address", "text"),
        HomeField("reply_hours", "Hours to reply", "number"),
        HomeField("revenue", "Revenue, last 12 months", "money", highest=1e15),
        HomeField("bookings", "Bookings", "whole"),
        HomeField("favorites", "Favourites", "whole"),
        HomeField("external_rating", "External rating", "number", highest=5, zero_is_unknown=True),
    )
}
