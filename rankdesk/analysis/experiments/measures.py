"""An experiment's metrics. Each is a ratio of sums over visitors, so the visitor is the unit of analysis."""

from typing import Literal, NamedTuple

from strategies.base.markets import Market

MeasureName = Literal["conversion", "revenue_per_visitor", "bookings_per_search", "revenue_per_search"]


class Measure(NamedTuple):
    """A ratio metric. `numerator` and `denominator` name figures of a visitor.

    With no denominator, it is per visitor.
    """

    title: str
    numerator: str
    denominator: str | None = None

    @property
    def is_money(self) -> bool:
        return self.numerator == "revenue"

    @property
    def phrase(self) -> str:
        """The title as it reads inside a sentence."""
        return self.title.lower()

    def format_value(self, value: float | None, market: Market) -> str:
        if value is None:
            return "No data"
        return market.format_money(round(value, 2)) if self.is_money else f"{value:.2%}"


MEASURES: dict[str, Measure] = {
    "conversion": Measure("Conversion", "converted"),
    "revenue_per_visitor": Measure("Revenue per visitor", "revenue"),
    "bookings_per_search": Measure("Bookings per search", "bookings", "searches"),
    "revenue_per_search": Measure("Revenue per search", "revenue", "searches"),
}
CANCELLED = Measure("Cancelled within 7 days", "cancelled", "made")
NEW_HOMES = Measure("New homes' share of bookings", "new", "bookings")
DEFAULT_MEASURE: MeasureName = "conversion"
DEFAULT_CHANGE, DEFAULT_ENROLMENT = 10.0, 20.0  # percent
