"""Remembering the columns, statuses and encoding that a person chose, for the next file like it."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import MappingRow
from rankdesk.store.desk import Write

# An export that has gained or lost a column or two is still the same export.
LEAST_OVERLAP = 0.75


@dataclass(frozen=True)
class Mapping:
    """Choices for a file with these headers. Headers and statuses are given by their keys."""

    headers: list[str]
    columns: dict[str, str]
    keep: list[str]
    statuses: dict[str, str] = field(default_factory=dict)
    encoding: str | None = None


def load_mappings(session: Session, kind: str) -> list[Mapping]:
    """Latest first."""
    rows = select(MappingRow.choices).filter_by(kind=kind).order_by(MappingRow.change_id.desc())
    return [Mapping(**choices) for choices in session.scalars(rows)]


def closest(mappings: Sequence[Mapping], headers: Collection[str]) -> Mapping | None:
    present = set(filter(None, headers))

    def overlap(mapping: Mapping) -> float:
        return len(present.intersection(mapping.headers)) / len(present.union(mapping.headers))

    usable = [
        mapping
        for mapping in mappings
        if overlap(mapping) >= LEAST_OVERLAP and present.issuperset(filter(None, mapping.columns.values()))
    ]
    return max(usable, key=overlap, default=None)


def remember(write: Write, kind: str, mapping: Mapping) -> None:
    layout = hashlib.sha256("\n".join(sorted(mapping.headers)).encode()).hexdigest()
    write.session.merge(
        MappingRow(kind=kind, layout=layout, choices=asdict(mapping), change_id=write.revision)
    )
