"""A comparison as plain data for JSON, in the shape that the command prints."""

from dataclasses import asdict
from typing import Any

from rankdesk.analysis.comparison.actuals import Actuals
from rankdesk.analysis.comparison.answers import answers_of
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.figures import band_edges, lorenz_curves
from rankdesk.analysis.comparison.movers import home_movers, owner_movers
from rankdesk.analysis.comparison.summary import comparison_notes, summary_of


def comparison_data(comparison: Comparison, actuals: Actuals | None) -> dict[str, Any]:
    """Return the whole comparison as dicts and lists. Gains and losses are against the first strategy."""
    sample, answers, first = comparison.sample, answers_of(comparison), comparison.results[0].pages
    strategies: list[dict[str, Any]] = []
    for version, result, overlaps in zip(
        comparison.versions, comparison.results, comparison.overlaps, strict=True
    ):
        movers = {"homes": home_movers(first, result.pages), "owners": owner_movers(first, result.pages)}
        strategies.append(
            {"name": version.name, "version": version.number, "label": version.label}
            | asdict(result.figures)
            | {
                "lorenz": lorenz_curves(result.pages),
                "overlap": dict(zip(comparison.labels, overlaps, strict=True)),
                "against_first": {name: moves and asdict(moves) for name, moves in movers.items()}
                if strategies
                else None,
            }
        )
    return {
        "market": sample.market.name,
        "currency": sample.market.currency,
        "as_of": sample.market.today(sample.now),
        "searches": len(sample.query_set),
        "searches_are_logged": sample.query_set.are_logged,
        "homes": len(sample.portfolio),
        "owners": len(sample.homes_per_owner) if sample.has_owners else None,
        "summary": asdict(summary_of(comparison, answers)),
        "answers": {name: asdict(answer) for name, answer in answers._asdict().items()},
        "forecast": comparison.forecast
        and {"id": comparison.forecast.id, "changed_since": comparison.outdated},
        "distance_band_edges_miles": band_edges(sample.market),
        "strategies": strategies,
        "if_seen_equally": asdict(comparison.even_figures),
        "actuals": actuals and asdict(actuals),
        "notes": comparison_notes(comparison),
    }
