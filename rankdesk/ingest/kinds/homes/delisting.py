"""Deciding for which markets a file of homes is complete, and which stored homes it therefore deactivates."""

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.concerns import is_four_fifths, is_from_inside_airbnb
from rankdesk.ingest.kinds.homes.storage import MarketCounts
from rankdesk.ingest.parsing.table import Table
from strategies.base.phrases import count_noun


class Delisting:
    """The decision on which stored homes to deactivate because a complete file no longer lists them.

    A file is complete for a market, which is then in `whole_markets`, if `is_declared` says so, or if it is
    Inside Airbnb's and lists four fifths of the active homes. `missing` counts by market the active homes
    that the file lacks, apart from those that the API added. `delisted` counts those of them that are
    deactivated.
    """

    def __init__(
        self,
        table: Table,
        market_counts: dict[int, MarketCounts],
        *,
        is_declared: bool,
        keep_missing: bool,
        has_unidentified_rows: bool,
    ) -> None:
        """`has_unidentified_rows` says that a skipped row has no usable id, so it could be any home's."""
        if is_declared and has_unidentified_rows:
            raise RankdeskError(
                "Some rows have no usable id, so there is no telling which homes the file no longer lists. "
                "Correct those rows, or import without deactivating."
            )
        may_be_whole = is_from_inside_airbnb(table.layout) and not has_unidentified_rows
        self.whole_markets = [
            market_id
            for market_id, homes in market_counts.items()
            if is_declared or (may_be_whole and is_four_fifths(homes.active - homes.lacking, homes.active))
        ]
        lacking = {market_id: homes.lacking - homes.from_api for market_id, homes in market_counts.items()}
        self.missing = {market_id: homes for market_id, homes in lacking.items() if homes}
        delisting_markets = () if keep_missing else self.missing.keys() & self.whole_markets
        self.delisted = {market_id: self.missing[market_id] for market_id in delisting_markets}

        if self.delisted and not is_declared:
            table.notes.append(
                "This is a whole export of Inside Airbnb, so the homes that it lacks are deactivated."
            )
        if spared := sum(market_counts[market_id].from_api for market_id in self.whole_markets):
            table.notes.append(
                f"Not listed, but left active since the API added them: {count_noun(spared, 'home')}."
            )
