"""Shows a finished search for a better strategy: the Pareto frontier of revenue against fairness.

Any strategy tried can be selected and saved as a draft. The best were simulated again on new guests.
"""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

from rankdesk.analysis.forecast.frontier import (
    TARGET_SHARE_RATIO,
    describe_settings,
    judge_aim,
    pareto_frontier,
)
from rankdesk.analysis.forecast.results import Measure, Outcome, Result
from rankdesk.analysis.forecast.runs import save_as_draft
from rankdesk.analysis.forecast.tables import TITLES, figures_table, format_measure
from rankdesk.console.comparison.forecast.charts import colours_of
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.strategies.dialogs import open_editor
from rankdesk.console.widgets.charting import COLOUR, TEXT_COLOUR
from rankdesk.console.widgets.colours import ACCENT, MUTED
from rankdesk.console.widgets.forms import WriteResult, page_form
from rankdesk.console.widgets.linked import linked, linked_switch, update_link
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import text_table
from rankdesk.core.actors import Right
from rankdesk.merchandising.publishing.versions import MAX_NAME_LENGTH
from strategies.base.markets import Market

TRY_PARAMETER = "try"
FAIRNESS_MEASURES: dict[str, Measure] = {"New homes": "new_share", "Owners": "owners_booked"}
HEIGHT = 440


def show_frontier(forecast_id: int, market: Market, result: Result) -> None:
    """Draw the frontier chart, the selected strategy's details, and the figures of the confirmed picks."""
    aim = judge_aim(result)
    with st.container(gap=None):
        st.subheader(plain(aim.headline), anchor=False)
        st.markdown(plain(aim.detail))
    tries = {outcome.label: outcome for outcome in result.tried if outcome.contender.version_id is None}
    selected = tries.get(st.query_params.get(TRY_PARAMETER, "")) or tries[aim.pick.label]
    spread = st.query_params.get("spread", "")
    spread = spread if spread in FAIRNESS_MEASURES else next(iter(FAIRNESS_MEASURES))
    chart_column, details = st.columns([2, 1])
    with chart_column, st.container(key="frontier_picture", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            linked_switch("Spread among", "spread", {name: name for name in FAIRNESS_MEASURES}, spread)
            st.caption(
                "Click a dot: each is a strategy, run once. Nothing beats those on the line at both."
                + (" The shaded corner is the aim." if FAIRNESS_MEASURES[spread] == "new_share" else "")
            )
        _frontier_chart(
            market,
            result,
            FAIRNESS_MEASURES[spread],
            selected,
            f"frontier_{forecast_id}_{spread}_{selected.label}",
        )
    with details, st.container(key="frontier_details", border=True, gap="xsmall"):
        # Each forecast and selection gets its own key, so a stale value is not read as a new choice.
        choice = linked(
            f"{TRY_PARAMETER}_{forecast_id}_{selected.label}",
            selected.label,
            labels=list(tries),
            to_link=lambda label: {TRY_PARAMETER: label},
        )
        st.selectbox("Strategy tried", label_visibility="collapsed", **choice)
        _show_details(market, result, selected)
        if current_actor().may(Right.STEER):
            _save_form(forecast_id, selected.label)
    st.markdown("#### The picks, simulated again on guests that the search never met", anchors=False)
    text_table(figures_table(market, result.outcomes), "The picks' simulated figures")


def _show_details(market: Market, result: Result, selected: Outcome) -> None:
    """Draw a tried strategy's figures against the baseline's, from its confirmation run if it had one."""
    confirmed = next((outcome for outcome in result.outcomes if outcome.label == selected.label), None)
    shown_outcome, baseline = (confirmed, result.outcomes[0]) if confirmed else (selected, result.tried[0])
    st.markdown(
        ":primary-badge[Checked on other guests]"
        if confirmed
        else ":orange-badge[One run only, so luck may flatter it]"
    )
    measures: Sequence[Measure] = ("revenue", "new_share", "owners_booked")
    lines = [
        f"{TITLES[measure]}: **{plain(format_measure(market, measure, shown_outcome.mean(measure)))}** "
        f":gray[against {plain(format_measure(market, measure, baseline.mean(measure)))} for "
        f"{plain(baseline.label)}]"
        for measure in measures
    ]
    st.markdown("  \n".join(lines))
    st.markdown(
        "\n".join(f"- {plain(line)}" for line in describe_settings(selected.contender.strategy, market))
    )


def _save_form(forecast_id: int, label: str) -> None:
    form = page_form("save try", forecast_id)

    def save() -> WriteResult[str]:
        name = save_as_draft(current_desk(), current_actor(), forecast_id, label, form["Name"]).name
        return WriteResult(name, f"Saved {label} as {name}. Guests get it only once it is published.")

    with form.batched(), st.container(horizontal=True, vertical_alignment="bottom"):
        form.field(st.text_input, "Name", max_chars=MAX_NAME_LENGTH, required=True)
        form.submit("Save as a draft", save, then=open_editor)
    form.show_refusal()


def _frontier_chart(market: Market, result: Result, spread: Measure, selected: Outcome, key: str) -> None:
    baseline, best = result.tried[0], pareto_frontier(result.tried, spread)
    colours = colours_of([outcome for outcome in result.tried if outcome.contender.version_id])
    picked = {outcome.label for outcome in result.outcomes}

    def point(outcome: Outcome) -> dict[str, Any]:
        return {
            "label": outcome.label,
            "x": np.nan_to_num(outcome.mean(spread)),
            "y": outcome.mean("revenue"),
            "spread": format_measure(market, spread, outcome.mean(spread)),
            "revenue": format_measure(market, "revenue", outcome.mean("revenue")),
            "colour": colours.get(outcome.label, TEXT_COLOUR if outcome in best else MUTED),
            "shape": "diamond" if outcome.label in colours else "circle",
            "name": outcome.label if outcome.label in picked or outcome is selected else "",
            "is_best": outcome in best,
            "is_chosen": outcome is selected,
        }

    points = pd.DataFrame(map(point, reversed(result.tried)))  # the baselines are drawn last, on top
    corner = TARGET_SHARE_RATIO * points["x"].iloc[-1], baseline.mean("revenue")
    right = 1.12 * max(points["x"].max(), corner[0] if spread == "new_share" else 0)
    top = 1.04 * points["y"].max()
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
        base.mark_text(align="left", dx=12, dy=-8, color=TEXT_COLOUR).encode(text="name:N"),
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

    def select() -> None:
        for clicked in st.session_state[key]["selection"]["point"]:
            if clicked["label"] not in colours:
                update_link({TRY_PARAMETER: clicked["label"]})

    best_labels = ", ".join(outcome.label for outcome in best)
    alt_text = f"Revenue against {TITLES[spread].lower()}. On the frontier: {best_labels}"
    st.altair_chart(alt.layer(*layers), height=HEIGHT, key=key, on_select=select, alt=alt_text)
