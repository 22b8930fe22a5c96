"""A forecast's figures as people read them, the same on the page and in the terminal."""

from collections.abc import Sequence

import numpy as np

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.plans import Plan
from rankdesk.analysis.forecast.results import Measure, Outcome, Result
from rankdesk.analysis.forecast.verdicts import lead, percent
from strategies.base.markets import Market
from strategies.base.phrases import count, listing, long_date

TITLES: dict[Measure, str] = {
    "revenue": "Revenue",
    "conversion": "Searches that book",
    "owners_booked": "Owners with a booking",
    "new_share": "New homes' share",
    "top_share": "Top 1% of homes' share",
}
SOURCES = {"usual": "Assumed", "fitted": "Fitted to the log", "set": "Set by hand"}


def scope(plan: Plan, result: Result) -> str:
    return (
        f"{count(plan.months, 'month')} from {long_date(result.first_day)} on "
        f"{count(result.homes, 'home')}, {result.page_size} to a page, with {plan.searches:,} simulated "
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
        f"This is a what-if: {asked_by} set {listing(settings)} by hand. Its verdicts hold only if guests "
        "behave so, and the summary and its report leave it out."
    )


def shown(market: Market, measure: Measure, value: float) -> str:
    """Money has three digits, because the rest are noise."""
    if measure == "revenue":
        return market.money(round(float(f"{value:.3g}")))
    return percent(value) if np.isnan(value) else f"{value:.1%}"


def figures_table(market: Market, outcomes: Sequence[Outcome]) -> list[dict[str, str]]:
    """Means over the runs, with the revenue set against that of the first outcome."""
    base, rows = outcomes[0], []
    for one in outcomes:
        figures = {title: shown(market, measure, one.mean(measure)) for measure, title in TITLES.items()}
        against = ""
        if one is not base and base.mean("revenue"):
            gain = lead(one, base, "revenue").over(base.mean("revenue"))
            against = f"{gain.mean:+.1%} ({gain.low:+.1%} to {gain.high:+.1%})"
        revenue = {"Revenue": figures.pop("Revenue"), "Against the first": against}
        rows.append({"Strategy": one.label} | revenue | figures)
    return rows


def assumptions_table(result: Result) -> list[dict[str, str]]:
    return [
        {
            "Assumption": field.title or name,
            "Value": f"{getattr(result.assumptions, name):g}",
            "Source": SOURCES[result.sources[name]],
            "Meaning": field.description or "",
        }
        for name, field in Assumptions.model_fields.items()
    ]
