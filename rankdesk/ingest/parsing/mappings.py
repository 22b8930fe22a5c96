"""Column mappings that the user chose for earlier files, and finding the one that fits a new file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

# An export that has gained or lost a column or two is still the same export.
MIN_OVERLAP = 0.75


@dataclass(frozen=True)
class Mapping:
    """The columns, statuses and encoding chosen for a file with these headers, as it is stored.

    Headers and statuses are given by their normalised keys.
    """

    headers: list[str]
    columns: dict[str, str]
    keep: list[str]
    statuses: dict[str, str] = field(default_factory=dict)
    encoding: str | None = None


def closest_mapping(mappings: Sequence[Mapping], headers: Collection[str]) -> Mapping | None:
    """Return the mapping whose headers are most like these, by Jaccard similarity, if one is close enough."""
    present = set(filter(None, headers))

    def overlap(mapping: Mapping) -> float:
        return len(present.intersection(mapping.headers)) / len(present.union(mapping.headers))

    usable = [
        mapping
        for mapping in mappings
        if overlap(mapping) >= MIN_OVERLAP and present.issuperset(filter(None, mapping.columns.values()))
    ]
    return max(usable, key=overlap, default=None)
