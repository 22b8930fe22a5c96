"""Shows a finished forecast: its verdicts, monthly charts, table of figures and assumptions."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from rankdesk.analysis.comparison.answers import Answer, Bar
from rankdesk.analysis.forecast.results import Measure, Outcome, Result
from rankdesk.analysis.forecast.tables import TITLES, assumptions_table, figures_table, format_measure
from rankdesk.analysis.forecast.verdicts import CAVEAT, Finding, judge_outcomes
from rankdesk.console.comparison.forecast.charts import colours_of, monthly_chart
from rankdesk.console.comparison.rendering import render_template
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import text_table
from strategies.base.markets import Market

VERDICT_MEASURES: dict[Measure, str] = {
    "revenue": "Revenue over all the months",
    "owners_booked": "Share of owners who get a booking",
    "new_share": "New homes' share of bookings",
}
MONTHLY_MEASURES: dict[Measure, str] = {
    "revenue": "What the month's bookings are worth: the price times the nights or months let.",
    "conversion": "The share of searches that end in a booking.",
    "new_share": "Of bookings. A new home was listed within 90 days or, with no such date, has no reviews.",
    "top_share": "The share of bookings that the busiest one home in a hundred takes. Lower is more even.",
}


def show_answers(market: Market, outcomes: Sequence[Outcome], *, is_what_if: bool) -> None:
    """Draw the verdict cards (given two or more outcomes), the monthly charts and the table of figures."""
    colours = colours_of(outcomes)
    if len(outcomes) > 1:
        cards = st.columns(len(VERDICT_MEASURES), border=True)
        findings = judge_outcomes(outcomes, is_what_if=is_what_if).findings
        for card, finding, measure in zip(cards, findings, VERDICT_MEASURES, strict=True):
            answer = _answer(market, outcomes, finding, measure)
            card.html(render_template("answer", answer=answer, colours=colours, is_what_if=is_what_if))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(render_template("legend", colours=colours), width="content")
        st.caption(
            "Simulated, month by month. Bands go from the lowest run to the highest.", text_alignment="right"
        )
    for column, (measure, meaning) in zip(
        st.columns(len(MONTHLY_MEASURES)), MONTHLY_MEASURES.items(), strict=True
    ):
        with column, st.container(gap=None):
            unit = f" ({market.currency})" if measure == "revenue" else ""
            st.markdown(f"**{TITLES[measure]}{unit}**", help=meaning)
            monthly_chart(market, outcomes, measure)
    st.markdown("#### Simulated figures for all the months", anchors=False)
    text_table(figures_table(market, outcomes), "Each strategy's simulated figures")


def _answer(market: Market, outcomes: Sequence[Outcome], finding: Finding, measure: Measure) -> Answer:
    means = {outcome.label: outcome.mean(measure) for outcome in outcomes}
    bars = [
        Bar(label, np.nan_to_num(mean), format_measure(market, measure, mean))
        for label, mean in means.items()
    ]
    return Answer(
        finding.question,
        finding.headline,
        finding.detail,
        finding.sureness,
        tuple(leader.label for leader in finding.leaders),
        VERDICT_MEASURES[measure],
        tuple(sorted(bars, key=lambda bar: -bar.value)),
    )


def show_assumptions(result: Result) -> None:
    """Draw the caveats and assumptions that a forecast rests on."""
    st.markdown("#### What this rests on", anchors=False)
    st.markdown("\n".join(f"- {plain(note)}" for note in (CAVEAT, *result.notes)))
    text_table(assumptions_table(result), "The assumptions")
