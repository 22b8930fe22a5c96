"""A forecast's figures formatted as text, shared by the page and the terminal."""

from collections.abc import Sequence

import numpy as np

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.plans import Plan
from rankdesk.analysis.forecast.results import Measure, Outcome, Result
from rankdesk.analysis.forecast.verdicts import format_percent, paired_difference
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, join_with_and, long_date

TITLES: dict[Measure, str] = {
    "revenue": "Revenue",
    "conversion": "Searches that book",
    "owners_booked": "Owners with a booking",
    "new_share": "New homes' share",
    "top_share": "Top 1% of homes' share",
}
SOURCES = {"usual": "Assumed", "fitted": "Fitted to the log", "set": "Set by hand"}


def describe_scope(plan: Plan, result: Result) -> str:
    """Say what was simulated: the months, homes, searches and runs."""
    return (
        f"{count_noun(plan.months, 'month')} from {long_date(result.first_day)} on "
        f"{count_noun(result.homes, 'home')}, {result.page_size} to a page, with {plan.searches:,} simulated "
        f"searches a month, run {plan.runs} times. "
        "Go by the differences, which rest on assumptions about guests."
    )


def what_if_warning(plan: Plan, asked_by: str) -> str:
    """Say who set which assumptions by hand. It is empty if nobody did."""
    if not plan.is_what_if:
        return ""
    settings = [
        f"“{Assumptions.model_fields[name].title}” to {value:g}" for name, value in plan.assumed.items()
    ]
    return (
        f"This is a what-if: {asked_by} set {join_with_and(settings)} by hand. Its verdicts hold only if "
        "guests behave so, and the summary and its report leave it out."
    )


def format_measure(market: Market, measure: Measure, value: float) -> str:
    """Format a measure's value. Money has three significant digits, because the rest are noise."""
    if measure == "revenue":
        return market.format_money(round(float(f"{value:.3g}")))
    return format_percent(value) if np.isnan(value) else f"{value:.1%}"


def figures_table(market: Market, outcomes: Sequence[Outcome]) -> list[dict[str, str]]:
    """Return a row for each outcome: its means over the runs, and its revenue against the first's."""
    baseline, rows = outcomes[0], []
    for outcome in outcomes:
        figures = {
            title: format_measure(market, measure, outcome.mean(measure)) for measure, title in TITLES.items()
        }
        against = ""
        if outcome is not baseline and baseline.mean("revenue"):
            gain = paired_difference(outcome, baseline, "revenue").relative_to(baseline.mean("revenue"))
            against = f"{gain.mean:+.1%} ({gain.low:+.1%} to {gain.high:+.1%})"
        revenue = {"Revenue": figures.pop("Revenue"), "Against the first": against}
        rows.append({"Strategy": outcome.label} | revenue | figures)
    return rows


def assumptions_table(result: Result) -> list[dict[str, str]]:
    """Return a row for each assumption, with its value, source and meaning."""
    return [
        {
            "Assumption": field.title or name,
            "Value": f"{getattr(result.assumptions, name):g}",
            "Source": SOURCES[result.sources[name]],
            "Meaning": field.description or "",
        }
        for name, field in Assumptions.model_fields.items()
    ]
