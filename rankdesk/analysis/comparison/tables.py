"""A comparison's figures formatted as text, shared by the page, the report and the terminal."""

from collections.abc import Callable
from dataclasses import dataclass

from rankdesk.analysis.comparison.answers import NOT_ENOUGH, format_evenness
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.sample import Sample
from rankdesk.analysis.forecast.verdicts import format_percent

BASELINE_TITLE = "If all were seen equally"


@dataclass(frozen=True)
class Measure:
    """How one figure is titled, explained and formatted."""

    title: str
    meaning: str
    format_value: Callable[[Sample, float], str] = lambda _, value: format_percent(value)


# Keyed by the field's name in `Figures`.
MEASURES = {
    "price": Measure(
        "Price",
        "the middle one on page one",
        lambda sample, value: f"{sample.market.format_money(round(value))} a {sample.market.lets_by}",
    ),
    "capacity": Measure("Sleeps", "on average, on page one", lambda _, value: f"{value:.1f}"),
    "rating": Measure("Rating", "on average, of those rated on page one", lambda _, value: f"{value:.2f}"),
    "distance_miles": Measure(
        "Distance",
        "on average, on page one, from the place searched",
        lambda sample, value: sample.market.format_distance(value),
    ),
    "homes_reached": Measure(
        "Homes that reach page one",
        "in any search",
        lambda sample, value: f"{value:,} ({format_percent(value / len(sample.portfolio))})",
    ),
    "owners_reached": Measure(
        "Owners who reach page one",
        "in any search",
        lambda sample, value: f"{value:,} ({format_percent(value / len(sample.homes_per_owner))})",
    ),
    "new_homes_share": Measure("New homes' share", "of attention"),
    "top_tenth_share": Measure("Most-seen tenth's share", "of attention, by home"),
    "largest_owner_share": Measure("Largest owner's share", "of attention; the owner with the most homes"),
    "most_seen_owner_share": Measure("Most-seen owner's share", "of attention"),
    "evenness": Measure(
        "Evenness among owners",
        "100 is in proportion to their homes",
        lambda _, value: format_evenness(value),
    ),
}


def fine_percent(share: float) -> str:
    """Format a small share, such as one home's or one owner's, with two decimals."""
    return "none" if not share else "<0.01%" if share < 0.00005 else f"{share:.2%}"


@dataclass(frozen=True)
class FigureRow:
    """One figure's row of the table.

    `cells` has each strategy's value as text, `sizes` each value as a share of the largest, and `even` the
    equal-exposure baseline as text.
    """

    measure: Measure
    cells: tuple[str, ...]
    sizes: tuple[float, ...]
    even: str


def figure_rows(comparison: Comparison) -> list[FigureRow]:
    """Return a row for each of `MEASURES`."""
    rows = []
    for name, measure in MEASURES.items():
        values = [getattr(figures, name) for figures in (*comparison.figures, comparison.even_figures)]
        *cells, even = (
            NOT_ENOUGH if value is None else measure.format_value(comparison.sample, value)
            for value in values
        )
        largest = max(value or 0 for value in values[:-1]) or 1
        sizes = tuple((value or 0) / largest for value in values[:-1])
        rows.append(FigureRow(measure, tuple(cells), sizes, "" if values[-1] is None else even))
    return rows
