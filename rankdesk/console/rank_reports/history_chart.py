"""Builds the Vega-Lite chart of a home's rank over time, for both the page and the printable report."""

from functools import cache
from typing import Any

import altair as alt

from rankdesk.analysis.rank_reports.overview import RankHistory
from rankdesk.console.widgets.charting import day_axis, spec_without_data
from rankdesk.console.widgets.colours import ACCENT, MUTED

WHOLE_RANKS = "datum.value < 1 ? '' : format(datum.value, ',d')"


def can_chart_history(history: RankHistory) -> bool:
    """Return whether there are at least two days, and a search showed the home on some day."""
    return len(history.days) > 1 and any(day.figures.found for day in history.days)


def history_rows(history: RankHistory) -> list[dict[str, Any]]:
    """Return the chart's data. Events are marked by number only, and listed in words under the chart."""
    rows: list[dict[str, Any]] = [
        {
            "day": day.day.isoformat(),
            "usual": day.figures.median,
            "best": day.figures.best,
            "worst": day.figures.worst,
            "source": "Simulated" if day.is_simulated else "Recorded",
            "marks": None,
        }
        for day in history.days
    ]
    numbers: dict[str, list[str]] = {}
    for number, mark in enumerate(history.marks, 1):
        numbers.setdefault(mark.day.isoformat(), []).append(str(number))
    return rows + [{"day": day, "marks": ", ".join(day_numbers)} for day, day_numbers in numbers.items()]


@cache
def history_specification() -> dict[str, Any]:
    """Build the chart without data. It is cached, because Altair's validation takes longer than a ranking."""
    base = alt.Chart().encode(x=day_axis("day"))
    days, marks = base.transform_filter("!datum.marks"), base.transform_filter("datum.marks")

    scale = alt.Scale(reverse=True, zero=False, nice=False, padding=14)
    rank = alt.Y(
        "usual:Q",
        title="Usual rank",
        scale=scale,
        axis=alt.Axis(tickCount=4, tickMinStep=1, labelExpr=WHOLE_RANKS),
    )
    tooltip = [
        alt.Tooltip("day:T", title="Day", timeUnit="utcyearmonthdate"),
        *(
            alt.Tooltip(f"{name}:Q", title=name.capitalize(), format=",d")
            for name in ("usual", "best", "worst")
        ),
        alt.Tooltip("source:N", title="Source"),
    ]
    simulated = alt.when(alt.datum.source == "Simulated")
    chart = alt.layer(
        marks.mark_rule(color=MUTED, strokeDash=[4, 3]),
        marks.mark_text(color=MUTED, fontWeight="bold", dy=-7).encode(y=alt.value(0), text="marks:N"),
        days.mark_line(color=ACCENT).encode(y=rank),
        days.mark_point(color=ACCENT, opacity=1, size=50).encode(
            y=rank,
            fill=simulated.then(alt.value("transparent")).otherwise(alt.value(ACCENT)),
            tooltip=tooltip,
        ),
        data=alt.NamedData("days"),
    )
    return spec_without_data(chart)
