"""A finished search for a better strategy: the frontier, the picks confirmed, and saving any point."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

from rankdesk.analysis.forecast.frontier import TIMES_THE_SHARE, aim_of, frontier, main_settings
from rankdesk.analysis.forecast.results import Measure, Outcome, Result
from rankdesk.analysis.forecast.runs import save_as_draft
from rankdesk.analysis.forecast.tables import TITLES, figures_table, shown
from rankdesk.console.comparison.forecast.charts import colours_of
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.strategies.dialogs import open_editor
from rankdesk.console.widgets.charting import COLOUR, INK
from rankdesk.console.widgets.colours import ACCENT, MUTED
from rankdesk.console.widgets.forms import WriteResult, page_form
from rankdesk.console.widgets.linked import linked, switch, update_link
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import text_table
from rankdesk.core.actors import Right
from rankdesk.merchandising.publishing.versions import LONGEST_NAME
from strategies.base.markets import Market

CHOSEN = "try"
SPREADS: dict[str, Measure] = {"New homes": "new_share", "Owners": "owners_booked"}
HEIGHT = 440


def show_frontier(forecast_id: int, market: Market, result: Result) -> None:
    aim = aim_of(result)
    with st.container(gap=None):
        st.subheader(plain(aim.headline), anchor=False)
        st.markdown(plain(aim.detail))
    tries = {one.label: one for one in result.tried if one.contender.version_id is None}
    chosen = tries.get(st.query_params.get(CHOSEN, "")) or tries[aim.pick.label]
    spread = st.query_params.get("spread", "")
    spread = spread if spread in SPREADS else next(iter(SPREADS))
    picture, details = st.columns([2, 1])
    with picture, st.container(key="frontier_picture", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            switch("Spread among", "spread", {name: name for name in SPREADS}, spread)
            st.caption(
                "Click a dot: each is a strategy, run once. Nothing beats those on the line at both."
                + " The shaded corner is the aim." * (SPREADS[spread] == "new_share")
            )
        _chart(market, result, SPREADS[spread], chosen, f"frontier_{forecast_id}_{spread}_{chosen.label}")
    with details, st.container(key="frontier_details", border=True, gap="xsmall"):
        # A widget for each search and try, so that none reports the last one's choice as the person's.
        choice = linked(
            f"{CHOSEN}_{forecast_id}_{chosen.label}",
            chosen.label,
            labels=list(tries),
            to_link=lambda label: {CHOSEN: label},
        )
        st.selectbox("Strategy tried", label_visibility="collapsed", **choice)
        _panel(market, result, chosen)
        if current_actor().may(Right.STEER):
            _save_form(forecast_id, chosen.label)
    st.markdown("#### The picks, simulated again on guests that the search never met", anchors=False)
    text_table(figures_table(market, result.outcomes), "The picks' simulated figures")


def _panel(market: Market, result: Result, chosen: Outcome) -> None:
    confirmed = next((one for one in result.outcomes if one.label == chosen.label), None)
    own, yardstick = (confirmed, result.outcomes[0]) if confirmed else (chosen, result.tried[0])
    st.markdown(
        ":primary-badge[Checked on other guests]"
        if confirmed
        else ":orange-badge[One run only, so luck may flatter it]"
    )
    measures: Sequence[Measure] = ("revenue", "new_share", "owners_booked")
    lines = [
        f"{TITLES[one]}: **{plain(shown(market, one, own.mean(one)))}** "
        f":gray[against {plain(shown(market, one, yardstick.mean(one)))} for {plain(yardstick.label)}]"
        for one in measures
    ]
    st.markdown("  \n".join(lines))
    st.markdown("\n".join(f"- {plain(line)}" for line in main_settings(chosen.contender.strategy, market)))


def _save_form(forecast_id: int, label: str) -> None:
    form = page_form("save try", forecast_id)

    def save() -> WriteResult[str]:
        name = save_as_draft(current_desk(), current_actor(), forecast_id, label, form["Name"]).name
        return WriteResult(name, f"Saved {label} as {name}. Guests get it only once it is published.")

    with form.batched(), st.container(horizontal=True, vertical_alignment="bottom"):
        form.field(st.text_input, "Name", max_chars=LONGEST_NAME, required=True)
        form.submit("Save as a draft", save, then=open_editor)
    form.show_refusal()


def _chart(market: Market, result: Result, spread: Measure, chosen: Outcome, key: str) -> None:
    yardstick, best = result.tried[0], frontier(result.tried, spread)
    colours = colours_of([one for one in result.tried if one.contender.version_id])
    picked = {one.label for one in result.outcomes}

    def point(one: Outcome) -> dict[str, Any]:
        return {
            "label": one.label,
            "x": np.nan_to_num(one.mean(spread)),
            "y": one.mean("revenue"),
            "spread": shown(market, spread, one.mean(spread)),
            "revenue": shown(market, "revenue", one.mean("revenue")),
            "colour": colours.get(one.label, INK if one in best else MUTED),
            "shape": "diamond" if one.label in colours else "circle",
            "name": one.label if one.label in picked or one is chosen else "",
            "is_best": one in best,
            "is_chosen": one is chosen,
        }

    points = pd.DataFrame(map(point, reversed(result.tried)))  # the yardsticks are drawn last, on top
    corner = TIMES_THE_SHARE * points["x"].iloc[-1], yardstick.mean("revenue")
    right, top = 1.12 * max(points["x"].max(), corner[0] * (spread == "new_share")), 1.04 * points["y"].max()
    x_scale = alt.Scale(domain=[-right / 50, right], nice=False)
    y_scale = alt.Scale(domain=[0.95 * points["y"].min(), top], nice=False, zero=False)
    base = alt.Chart(points).encode(
        x=alt.X("x:Q", title=TITLES[spread], axis=alt.Axis(format=".2~%", tickCount=6), scale=x_scale),
        y=alt.Y(
            "y:Q",
            title=f"Revenue ({market.currency})",
            axis=alt.Axis(format="~s", tickCount=5),
            scale=y_scale,
        ),
    )
    dots = base.mark_point(size=110, filled=True, opacity=1, cursor="pointer").encode(
        color=COLOUR,
        shape=alt.Shape("shape:N", scale=None),
        tooltip=[
            alt.Tooltip("label:N", title="Strategy"),
            alt.Tooltip("revenue:N", title="Revenue"),
            alt.Tooltip("spread:N", title=TITLES[spread]),
        ],
    )
    layers = [
        base.transform_filter("datum.is_best").mark_line(color=MUTED),
        base.transform_filter("datum.is_chosen").mark_point(
            size=380, color=ACCENT, strokeWidth=2.5, opacity=1
        ),
        base.mark_text(align="left", dx=12, dy=-8, color=INK).encode(text="name:N"),
        dots.add_params(alt.selection_point("point", fields=["label"], toggle=False)),
    ]
    if spread == "new_share":
        box = {
            "x": alt.datum(corner[0]),
            "x2": alt.datum(right),
            "y": alt.datum(corner[1]),
            "y2": alt.datum(top),
        }
        layers.insert(0, base.transform_sample(1).mark_rect(color=ACCENT, opacity=0.1).encode(**box))

    def choose() -> None:
        for clicked in st.session_state[key]["selection"]["point"]:
            if clicked["label"] not in colours:
                update_link({CHOSEN: clicked["label"]})

    words = (
        f"Revenue against {TITLES[spread].lower()}. On the frontier: {', '.join(one.label for one in best)}"
    )
    st.altair_chart(alt.layer(*layers), height=HEIGHT, key=key, on_select=choose, alt=words)
