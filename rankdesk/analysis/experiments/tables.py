"""A read-out's figures as table rows of text, with a cell for each arm."""

from typing import NamedTuple

from rankdesk.analysis.experiments.contrasts import Contrast
from rankdesk.analysis.experiments.measures import MEASURES
from rankdesk.analysis.experiments.readouts import Readout


class Cell(NamedTuple):
    """One arm's value as text, with its contrast or whether it breaches a guardrail."""

    text: str
    contrast: Contrast | None = None
    is_breached: bool = False


def count_rows(readout: Readout) -> dict[str, list[Cell]]:
    names = {"Visitors": None, "Searches": "searches", "Bookings": "bookings"}
    return {
        title: [Cell(f"{tally.total(name):,.0f}") for tally in readout.arms] for title, name in names.items()
    }


def measure_rows(readout: Readout) -> dict[str, list[Cell]]:
    """Return a row for each measure, by title, the primary one first."""
    return {
        measure.title: [
            Cell(
                measure.format_value(readout.value(index, measure), readout.market),
                readout.contrast(index, measure),
            )
            for index in range(len(readout.arms))
        ]
        for measure in sorted(MEASURES.values(), key=lambda measure: measure != readout.measure)
    }


def guardrail_rows(readout: Readout) -> dict[str, list[Cell]]:
    return {
        guardrail.title: [
            Cell(guardrail.format_value(index), None, breached)
            for index, breached in enumerate(guardrail.breached)
        ]
        for guardrail in readout.guardrails
    }


def complaints_line(readout: Readout) -> str:
    during, before = len(readout.complaints), readout.complaints_before
    return f"Owners' complaints: {during:,} during the experiment, {before:,} in the same time before it."
