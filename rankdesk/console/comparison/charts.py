"""The comparison's charts, for the page and the report alike. It knows no Streamlit.

Specifications are built once, because Altair takes longer to check a chart than the page may take to answer.
Users' text is only ever a value in a row.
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
from rankdesk.console.widgets.charting import days_across, without_data
from rankdesk.console.widgets.colours import ACCENT, MUTED, strategy_colours
from rankdesk.console.widgets.home_text import home_name
from strategies.base.markets import Market
from strategies.base.phrases import count, long_date
from strategies.engine import Ranking
from strategies.rings import ring_names

FOLLOWED = 10
COLOUR = alt.Color("colour:N", scale=None)
STRATEGY = alt.Tooltip("strategy:N", title="Strategy")

Row = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    specification: dict[str, Any]
    rows: list[Row]


def colours_of(comparison: Comparison) -> dict[str, str]:
    colours = strategy_colours([version.name for version in comparison.versions])
    return dict(zip(comparison.labels, colours, strict=True))


def spread_charts(comparison: Comparison) -> list[Chart]:
    """The Lorenz curves, then page one by distance."""
    colours, curves = colours_of(comparison), [lorenz_curves(one.pages) for one in comparison.showings]
    charts = []
    for among, axis in (
        ("owners", "Homes, by owner from the least seen"),
        ("homes", "Homes, from the least seen"),
    ):
        rows = [
            {"strategy": label, "colour": colour, "homes": step / 100, "attention": share}
            for (label, colour), own in zip(colours.items(), curves, strict=True)
            for step, share in enumerate(own[among] or ())
        ]
        caption = "The nearer a curve is to the dashed line, the more evenly it is shared."
        if rows:
            charts.append(Chart(f"Attention among {among}", caption, _lorenz(axis), rows))
    names = ring_names(band_edges(comparison.market), comparison.market)
    rows = [
        {"strategy": label, "colour": colour, "place": place, "band": band, "share": share}
        for place, ((label, colour), figures) in enumerate(
            zip(colours.items(), comparison.figures, strict=True)
        )
        for band, share in zip(names, figures.distance_bands, strict=True)
    ]
    return [*charts, Chart("Page one by distance", "From the place that the guest searched.", _bands(), rows)]


def moves_chart(comparison: Comparison, rankings: Sequence[Ranking], selected: str | None) -> Chart:
    """From the whole orders of one search. A home has the colour of the strategy that ranks it best."""
    catalog, colours = rankings[0].catalog, list(colours_of(comparison).values())
    chosen = catalog.homes.rows_of([selected] if selected else [])
    homes = np.unique(np.concatenate([chosen[chosen >= 0], *(one.rows[:FOLLOWED] for one in rankings)]))
    rows = [
        {
            "strategy": label,
            "place": place,
            "rank": rank,
            "colour": colours[np.where(ranks, ranks, np.inf).argmin()],
        }
        | {"row": row, "home": home_name(catalog, row), "is_chosen": row in chosen}
        for row, ranks in zip(
            homes.tolist(), np.array([one.ranks_of(homes) for one in rankings]).T, strict=True
        )
        for place, (label, rank) in enumerate(zip(comparison.labels, ranks.tolist(), strict=True))
        if rank
    ]
    caption = (
        f"Each line is a home in some strategy's top {FOLLOWED}, coloured by the one that ranks it best. "
        "Below the dashed line it is off page one."
    )
    return Chart("How homes move", caption, _moves(comparison.market.page_size), rows)


def actuals_charts(actuals: Actuals, market: Market) -> list[Chart]:
    """Publishes are only numbered here. Their words stand under the charts, as text."""
    unit = "day" if actuals.period_days == 1 else "week"
    rows: list[Row] = [
        {
            "start": one.first_day.isoformat(),
            "stop": (one.first_day + timedelta(one.days)).isoformat(),
            "when": long_date(one.first_day)
            if one.days == 1
            else f"{count(one.days, 'day')} from {long_date(one.first_day)}",
            "bookings": one.bookings,
            "revenue": one.revenue,
            "money": market.money(round(one.revenue)),
            "marks": None,
        }
        for one in actuals.periods
    ]
    numbers: dict[str, list[str]] = {}
    for number, publish in enumerate(actuals.publishes, 1):
        numbers.setdefault(f"{publish.day}T12:00Z", []).append(str(number))
    rows += [{"start": day, "marks": ", ".join(own)} for day, own in numbers.items()]
    return [
        Chart(f"Revenue a {unit} ({market.currency})", "", _over_time("revenue"), rows),
        Chart(f"Bookings a {unit}", "", _over_time("bookings"), rows),
    ]


def _specification(*layers: alt.Chart) -> dict[str, Any]:
    return without_data(alt.layer(*layers, data=alt.NamedData("rows")))


@cache
def _lorenz(title: str) -> dict[str, Any]:
    axis, whole = alt.Axis(format=".0%", tickCount=4), alt.Scale(domain=[0, 1])
    base = alt.Chart().encode(x=alt.X("homes:Q", title=title, axis=axis, scale=whole))
    curves = base.encode(
        y=alt.Y("attention:Q", title="Attention that they get together", axis=axis, scale=whole), color=COLOUR
    )
    tooltip = [
        STRATEGY,
        alt.Tooltip("homes:Q", title="Least-seen homes", format=".0%"),
        alt.Tooltip("attention:Q", title="Their attention", format=".1%"),
    ]
    return _specification(
        base.transform_aggregate(rows="count()", groupby=["homes"])
        .mark_line(color=MUTED, strokeDash=[4, 4], strokeWidth=1)
        .encode(y="homes:Q"),
        curves.mark_line().encode(detail="strategy:N"),
        curves.transform_filter("round(100 * datum.homes) % 5 == 0")
        .mark_circle(size=300, opacity=0)
        .encode(tooltip=tooltip),
    )


@cache
def _bands() -> dict[str, Any]:
    return _specification(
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
def _moves(page_size: int) -> dict[str, Any]:
    pointed = alt.selection_point(
        "pointed", fields=["row"], on="pointerover", clear="pointerout", empty=False
    )
    stands_out = alt.when(pointed | alt.datum.is_chosen)
    usual = (1, 3, 10, 50, 200, 1_000, 5_000, 25_000)
    ticks = sorted([page_size, *(tick for tick in usual if not 2 / 3 < tick / page_size < 3 / 2)])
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
    return _specification(
        alt.Chart()
        .transform_aggregate(worst="max(rank)")
        .transform_filter(f"datum.worst > {page_size}")
        .mark_rule(color=MUTED, strokeDash=[4, 4])
        .encode(y=alt.datum(page_size)),
        base.mark_line(interpolate="monotone").encode(
            strokeWidth=stands_out.then(alt.value(4)).otherwise(alt.value(1.2)),
            opacity=stands_out.then(alt.value(1)).otherwise(alt.value(0.55)),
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
def _over_time(measure: str) -> dict[str, Any]:
    base = alt.Chart().encode(x=days_across("start"))
    periods, marks = base.transform_filter("!datum.marks"), base.transform_filter("datum.marks")
    return _specification(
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
