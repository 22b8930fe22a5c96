"""Noticing from its headers that a file is being imported as the wrong kind, such as traffic as homes."""

from rankdesk.ingest.parsing.headers import match_headers
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.registry import IMPORT_KINDS, ImportKind


def wrong_kind_concern(layout: Layout) -> str | None:
    """Return a sentence naming the kind that the headers fit better, unless a person mapped the columns."""
    fits = {kind: fit for kind in IMPORT_KINDS.values() if (fit := _better_fit(layout, kind))}
    if not fits or layout.chosen:
        return None
    likeliest, read_as = max(fits, key=fits.__getitem__), IMPORT_KINDS[layout.table_format.name]
    return f"Its columns are those of {likeliest.contents}, and it is being imported as {read_as.contents}."


def _better_fit(layout: Layout, kind: ImportKind) -> tuple[int, int] | None:
    """Return how many required fields, and fields in all, another kind finds; None if it fits no better.

    To fit better it must find all that it requires, in at least one column that is now left unread. It must
    also read more columns, unless the file lacks something that the present kind requires.
    """
    table_format = kind.table_format
    if table_format is None or kind.name == layout.table_format.name:
        return None
    found = match_headers(layout.header, table_format)
    if not all(need.is_met(found) for need in table_format.needs):
        return None
    required = {
        name
        for need in table_format.needs
        for alternative in need.alternatives
        for name in alternative
        if name in found
    }
    read_columns = set(layout.column_indexes.values())
    if {found[name][0] for name in required} <= read_columns:
        return None
    is_incomplete = not all(need.is_met(layout.column_indexes) for need in layout.table_format.needs)
    is_marked = kind.marker_field is None or kind.marker_field in found
    is_better = len(found) > len(read_columns) or (is_incomplete and is_marked)
    return (len(required), len(found)) if is_better else None
