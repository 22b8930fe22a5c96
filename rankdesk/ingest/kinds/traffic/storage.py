"""Comparing a file's traffic with what is stored, and writing the difference."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from rankdesk.core.database.bulk import driver_connection
from rankdesk.ingest.options import Options
from rankdesk.ingest.report import MAX_LISTED, Listing
from rankdesk.ingest.staging import copy_blocks
from rankdesk.store.desk import Write
from strategies.base.arrays import Floats, Ints, day_of

CREATE_STAGING = """
    SET LOCAL work_mem = '128MB';
    SET LOCAL jit = off;
    CREATE TEMPORARY TABLE incoming (
        line integer, home_id text COLLATE "C", day date, views bigint, revenue float8
    ) ON COMMIT DROP
"""
SAME_DAY = "(old.home_id, old.day) = (new.home_id, new.day)"
DIFFERS = "(old.views, old.revenue) <> (new.views, new.revenue)"
# The numbers of the lines that are stored already, packed as four bytes each, and how many of them differ.
SELECT_STORED = f"""
    SELECT string_agg(int4send(line), ''), count(*) FILTER (WHERE {DIFFERS})
    FROM incoming AS new JOIN traffic AS old ON {SAME_DAY}
"""
SELECT_CHANGED = f"""
    SELECT line, old.views, old.revenue FROM incoming AS new JOIN traffic AS old ON {SAME_DAY}
    WHERE {DIFFERS} ORDER BY line LIMIT {MAX_LISTED}
"""
UPDATE_CHANGED = f"""
    UPDATE traffic AS old SET (views, revenue) = (new.views, new.revenue) FROM incoming AS new
    WHERE {SAME_DAY} AND {DIFFERS}
"""


@dataclass(frozen=True, eq=False)
class DailyTraffic:
    """Views and revenue, one line for each home and day. `home` indexes `ids`, and `day` is a day number."""

    ids: pa.Array
    home: Ints
    day: Ints
    views: Ints
    revenue: Floats

    def to_arrow(self, lines: Ints) -> pa.Table:
        return pa.table(
            {
                "home_id": self.ids.take(self.home[lines]),
                "day": self.day[lines].astype("datetime64[D]"),
                "views": self.views[lines],
                "revenue": self.revenue[lines],
            }
        )

    def listing_row(self, line: int) -> dict[str, Any]:
        return {
            "Id": self.ids[int(self.home[line])].as_py(),
            "Day": str(day_of(self.day[line])),
            "Views": int(self.views[line]),
            "Revenue": float(self.revenue[line]),
        }


def store_days(write: Write, days: DailyTraffic, options: Options) -> tuple[dict[str, int], list[Listing]]:
    """Count and list the homes' days that are added and changed. Unless it is a dry run, write them."""
    connection, lines = driver_connection(write.session), np.arange(len(days.day))
    connection.execute(CREATE_STAGING)
    copy_blocks(
        connection,
        "incoming",
        lines,
        lambda block_lines: days.to_arrow(block_lines).append_column("line", [block_lines]),
        lambda share: options.progress("Comparing with what is stored", 0.45 + 0.15 * share),
    )
    connection.execute("ANALYZE incoming (home_id, day)")
    ((stored, changed),) = connection.execute(SELECT_STORED, prepare=False, binary=True)
    added = np.delete(lines, np.frombuffer(stored or b"", ">i4"))
    changes = [
        days.listing_row(line) | {"Views before": views, "Revenue before": revenue}
        for line, views, revenue in (connection.execute(SELECT_CHANGED, prepare=False) if changed else ())
    ]
    if not options.dry_run:
        options.progress("Storing traffic", 0.6)
        if changed:
            connection.execute(UPDATE_CHANGED, prepare=False)
        copy_blocks(
            connection,
            "traffic",
            added,
            days.to_arrow,
            lambda share: options.progress("Storing traffic", 0.65 + 0.3 * share),
        )
    return {"added": len(added), "changed": changed, "unchanged": len(lines) - len(added) - changed}, [
        Listing("Added", len(added), list(map(days.listing_row, added[:MAX_LISTED]))),
        Listing("Changed", changed, changes),
    ]
