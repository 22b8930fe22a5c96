"""Deciding which markets a file of homes is the whole of, and which stored homes it therefore delists."""

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.concerns import is_four_fifths, is_from_inside_airbnb
from rankdesk.ingest.kinds.homes.storage import Census
from rankdesk.ingest.parsing.table import Table
from strategies.base.phrases import count


class Delisting:
    """`missing` counts by market the active homes from files that this one lacks, `delisted` those that go.

    A file is whole if `is_declared` so, or is Inside Airbnb's and lists four fifths of the active homes.
    """

    def __init__(
        self,
        table: Table,
        census: dict[int, Census],
        *,
        is_declared: bool,
        keep_missing: bool,
        has_strays: bool,
    ) -> None:
        """`has_strays` says that a skipped row has no usable id, and so could be any home's."""
        if is_declared and has_strays:
            raise RankdeskError(
                "Some rows have no usable id, so there is no telling which homes the file no longer lists. "
                "Correct those rows, or import without deactivating."
            )
        may_be_whole = is_from_inside_airbnb(table.layout) and not has_strays
        self.whole_markets = [
            market_id
            for market_id, homes in census.items()
            if is_declared or (may_be_whole and is_four_fifths(homes.active - homes.lacking, homes.active))
        ]
        lacking = {market_id: homes.lacking - homes.from_api for market_id, homes in census.items()}
        self.missing = {market_id: homes for market_id, homes in lacking.items() if homes}
        going = () if keep_missing else self.missing.keys() & self.whole_markets
        self.delisted = {market_id: self.missing[market_id] for market_id in going}

        if self.delisted and not is_declared:
            table.notes.append(
                "This is a whole export of Inside Airbnb, so the homes that it lacks are deactivated."
            )
        if spared := sum(census[market_id].from_api for market_id in self.whole_markets):
            table.notes.append(
                f"Not listed, but left active since the API added them: {count(spared, 'home')}."
            )
