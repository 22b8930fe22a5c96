"""Builds a comparison's Vega-Lite charts for both the page and the report, without Streamlit.

Specifications are cached, because Altair takes longer to validate a chart than the page may take to answer.
Text from users goes only into data rows, never into a specification.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

import altair as alt
import numpy as np

from rankdesk.analysis.comparison.actuals import Actuals
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.figures import band_edges, lorenz_curves
from rankdesk.console.widgets.charting import day_axis, spec_without_data
from rankdesk.console.widgets.colours import ACCENT, MUTED, strategy_colours
from rankdesk.console.widgets.home_text import home_name
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, long_date
from strategies.engine import Ranking
from strategies.rings import ring_names

TOP_HOMES = 10  # the chart of moves follows this many top homes of each strategy
COLOUR = alt.Color("colour:N", scale=None)
STRATEGY = alt.Tooltip("strategy:N", title="Strategy")

Row = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    """A titled chart: a Vega-Lite specification without data, and the rows to draw in it."""

    title: str
    caption: str
    specification: dict[str, Any]
    rows: list[Row]


def colours_of(comparison: Comparison) -> dict[str, str]:
    """Return each compared strategy's colour, by label."""
    colours = strategy_colours([version.name for version in comparison.versions])
    return dict(zip(comparison.labels, colours, strict=True))


def spread_charts(comparison: Comparison) -> list[Chart]:
    """Build the Lorenz curves of exposure among owners and homes, then the chart of page one by distance."""
    colours = colours_of(comparison)
    curves = [lorenz_curves(showing.pages) for showing in comparison.results]
    charts = []
    for among, axis in (
        ("owners", "Homes, by owner from the least seen"),
        ("homes", "Homes, from the least seen"),
    ):
        rows = [
            {"strategy": label, "colour": colour, "homes": step / 100, "attention": share}
            for (label, colour), strategy_curves in zip(colours.items(), curves, strict=True)
            for step, share in enumerate(strategy_curves[among] or ())
        ]
        caption = "The nearer a curve is to the dashed line, the more evenly it is shared."
        if rows:
            charts.append(Chart(f"Attention among {among}", caption, _lorenz_specification(axis), rows))
    names = ring_names(band_edges(comparison.market), comparison.market)
    rows = [
        {"strategy": label, "colour": colour, "place": index, "band": band, "share": share}
        for index, ((label, colour), figures) in enumerate(
            zip(colours.items(), comparison.figures, strict=True)
        )
        for band, share in zip(names, figures.distance_bands, strict=True)
    ]
    return [
        *charts,
        Chart(
            "Page one by distance", "From the place that the guest searched.", _bands_specification(), rows
        ),
    ]


def moves_chart(comparison: Comparison, rankings: Sequence[Ranking], selected: str | None) -> Chart:
    """Build a bump chart of the top homes' ranks under each strategy, from one search's full rankings.

    A home has the colour of the strategy that ranks it best. The `selected` home is always included.
    """
    catalog, colours = rankings[0].catalog, list(colours_of(comparison).values())
    selected_rows = catalog.homes.rows_of([selected] if selected else [])
    homes = np.unique(
        np.concatenate(
            [selected_rows[selected_rows >= 0], *(ranking.rows[:TOP_HOMES] for ranking in rankings)]
        )
    )
    rows = [
        {
            "strategy": label,
            "place": index,
            "rank": rank,
            "colour": colours[np.where(ranks, ranks, np.inf).argmin()],
        }
        | {"row": row, "home": home_name(catalog, row), "is_chosen": row in selected_rows}
        for row, ranks in zip(
            homes.tolist(), np.array([ranking.ranks_of(homes) for ranking in rankings]).T, strict=True
        )
        for index, (label, rank) in enumerate(zip(comparison.labels, ranks.tolist(), strict=True))
        if rank
    ]
    caption = (
        f"Each line is a home in some strategy's top {TOP_HOMES}, coloured by the one that ranks it best. "
        "Below the dashed line it is off page one."
    )
    return Chart("How homes move", caption, _moves_specification(comparison.market.page_size), rows)


def actuals_charts(actuals: Actuals, market: Market) -> list[Chart]:
    """Build the charts of actual revenue and bookings over time.

    Each publication is marked by a number only. The template lists them in words under the charts.
    """
    unit = "day" if actuals.period_days == 1 else "week"
    rows: list[Row] = [
        {
            "start": period.first_day.isoformat(),
            "stop": (period.first_day + timedelta(period.days)).isoformat(),
            "when": long_date(period.first_day)
            if period.days == 1
            else f"{count_noun(period.days, 'day')} from {long_date(period.first_day)}",
            "bookings": period.bookings,
            "revenue": period.revenue,
            "money": market.format_money(round(period.revenue)),
            "marks": None,
        }
        for period in actuals.periods
    ]
    numbers: dict[str, list[str]] = {}
    for number, publish in enumerate(actuals.publishes, 1):
        numbers.setdefault(f"{publish.day}T12:00Z", []).append(str(number))
    rows += [{"start": day, "marks": ", ".join(day_numbers)} for day, day_numbers in numbers.items()]
    return [
        Chart(f"Revenue a {unit} ({market.currency})", "", _over_time_specification("revenue"), rows),
        Chart(f"Bookings a {unit}", "", _over_time_specification("bookings"), rows),
    ]


def _layer_specification(*layers: alt.Chart) -> dict[str, Any]:
    return spec_without_data(alt.layer(*layers, data=alt.NamedData("rows")))


@cache
def _lorenz_specification(title: str) -> dict[str, Any]:
    axis, unit_scale = alt.Axis(format=".0%", tickCount=4), alt.Scale(domain=[0, 1])
    base = alt.Chart().encode(x=alt.X("homes:Q", title=title, axis=axis, scale=unit_scale))
    curves = base.encode(
        y=alt.Y("attention:Q", title="Attention that they get together", axis=axis, scale=unit_scale),
        color=COLOUR,
    )
    tooltip = [
        STRATEGY,
        alt.Tooltip("homes:Q", title="Least-seen homes", format=".0%"),
        alt.Tooltip("attention:Q", title="Their attention", format=".1%"),
    ]
    return _layer_specification(
        base.transform_aggregate(rows="count()", groupby=["homes"])
        .mark_line(color=MUTED, strokeDash=[4, 4], strokeWidth=1)
        .encode(y="homes:Q"),
        curves.mark_line().encode(detail="strategy:N"),
        curves.transform_filter("round(100 * datum.homes) % 5 == 0")
        .mark_circle(size=300, opacity=0)
        .encode(tooltip=tooltip),
    )


@cache
def _bands_specification() -> dict[str, Any]:
    return _layer_specification(
        alt.Chart()
        .mark_bar(cornerRadiusEnd=2)
        .encode(
            x=alt.X("band:N", sort=None, title=None, axis=alt.Axis(labelAngle=0, labelOverlap=False)),
            xOffset="place:O",
            y=alt.Y("share:Q", title="Share of page one", axis=alt.Axis(format=".0%", tickCount=4)),
            color=COLOUR,
            tooltip=[
                STRATEGY,
                alt.Tooltip("band:N", title="Distance"),
                alt.Tooltip("share:Q", title="Share", format=".0%"),
            ],
        )
    )


@cache
def _moves_specification(page_size: int) -> dict[str, Any]:
    pointed = alt.selection_point(
        "pointed", fields=["row"], on="pointerover", clear="pointerout", empty=False
    )
    is_highlighted = alt.when(pointed | alt.datum.is_chosen)
    round_ticks = (1, 3, 10, 50, 200, 1_000, 5_000, 25_000)
    ticks = sorted([page_size, *(tick for tick in round_ticks if not 2 / 3 < tick / page_size < 3 / 2)])
    base = alt.Chart().encode(
        x=alt.X(
            "strategy:N",
            sort=None,
            title=None,
            scale=alt.Scale(type="point", padding=0.25),
            axis=alt.Axis(
                orient="top", labelAngle=0, labelLimit=240, labelFontWeight="bold", labelFontSize=13
            ),
        ),
        y=alt.Y(
            "rank:Q",
            title="Rank",
            scale=alt.Scale(type="log", reverse=True, nice=False, padding=10),
            axis=alt.Axis(values=ticks, format=",d", labelOverlap=False),
        ),
        color=COLOUR,
        detail="row:N",
    )
    return _layer_specification(
        alt.Chart()
        .transform_aggregate(worst="max(rank)")
        .transform_filter(f"datum.worst > {page_size}")
        .mark_rule(color=MUTED, strokeDash=[4, 4])
        .encode(y=alt.datum(page_size)),
        base.mark_line(interpolate="monotone").encode(
            strokeWidth=is_highlighted.then(alt.value(4)).otherwise(alt.value(1.2)),
            opacity=is_highlighted.then(alt.value(1)).otherwise(alt.value(0.55)),
        ),
        base.mark_circle(size=60, opacity=1)
        .encode(
            tooltip=[
                alt.Tooltip("home:N", title="Home"),
                STRATEGY,
                alt.Tooltip("rank:Q", title="Rank", format=",d"),
            ]
        )
        .add_params(pointed),
    )


@cache
def _over_time_specification(measure: str) -> dict[str, Any]:
    base = alt.Chart().encode(x=day_axis("start"))
    periods, marks = base.transform_filter("!datum.marks"), base.transform_filter("datum.marks")
    return _layer_specification(
        periods.mark_rect(color=ACCENT, opacity=0.6, xOffset=1, x2Offset=-1).encode(
            x2="stop:T",
            y=alt.Y(
                f"{measure}:Q",
                title=None,
                axis=alt.Axis(
                    labelExpr="format(datum.value, '~s')", tickCount=4, tickMinStep=1, minExtent=36
                ),
            ),
            y2=alt.datum(0),
            tooltip=[
                alt.Tooltip("when:N", title="When"),
                alt.Tooltip("bookings:Q", title="Bookings", format=",d"),
                alt.Tooltip("money:N", title="Revenue"),
            ],
        ),
        marks.mark_rule(color=MUTED, strokeDash=[4, 3], strokeWidth=2.5),
        marks.mark_text(color=MUTED, fontWeight="bold", dy=-7).encode(y=alt.value(0), text="marks:N"),
    )
