"""A read-out's figures as rows of words, with a cell for each arm."""

from typing import NamedTuple

from rankdesk.analysis.experiments.contrasts import Contrast
from rankdesk.analysis.experiments.measures import MEASURES
from rankdesk.analysis.experiments.readouts import Readout


class Cell(NamedTuple):
    text: str
    contrast: Contrast | None = None
    is_breached: bool = False


def count_rows(readout: Readout) -> dict[str, list[Cell]]:
    names = {"Visitors": None, "Searches": "searches", "Bookings": "bookings"}
    return {title: [Cell(f"{one.total(name):,.0f}") for one in readout.arms] for title, name in names.items()}


def measure_rows(readout: Readout) -> dict[str, list[Cell]]:
    """The one that decides comes first."""
    return {
        one.title: [
            Cell(one.shown(readout.value(place, one), readout.market), readout.contrast(place, one))
            for place in range(len(readout.arms))
        ]
        for one in sorted(MEASURES.values(), key=lambda one: one != readout.measure)
    }


def guardrail_rows(readout: Readout) -> dict[str, list[Cell]]:
    return {
        one.title: [Cell(one.shown(place), None, breached) for place, breached in enumerate(one.breached)]
        for one in readout.guardrails
    }


def complaints_line(readout: Readout) -> str:
    during, before = len(readout.complaints), readout.complaints_before
    return f"Owners' complaints: {during:,} during the experiment, {before:,} in the same time before it."
