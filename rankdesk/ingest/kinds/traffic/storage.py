"""Comparing a file's traffic with what is stored, and writing the difference."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from rankdesk.core.database.bulk import driver
from rankdesk.ingest.options import Options
from rankdesk.ingest.report import LISTED, Listing
from rankdesk.ingest.staging import copy_blocks
from rankdesk.store.desk import Write
from strategies.base.arrays import Floats, Ints, day_of

STAGE = """
    SET LOCAL work_mem = '128MB';
    SET LOCAL jit = off;
    CREATE TEMPORARY TABLE incoming (
        line integer, home_id text COLLATE "C", day date, views bigint, revenue float8
    ) ON COMMIT DROP
"""
SAME_DAY = "(old.home_id, old.day) = (new.home_id, new.day)"
DIFFERS = "(old.views, old.revenue) <> (new.views, new.revenue)"
# The numbers of the lines that are stored already, packed as four bytes each, and how many of them differ.
STORED = f"""
    SELECT string_agg(int4send(line), ''), count(*) FILTER (WHERE {DIFFERS})
    FROM incoming AS new JOIN traffic AS old ON {SAME_DAY}
"""
CHANGED = f"""
    SELECT line, old.views, old.revenue FROM incoming AS new JOIN traffic AS old ON {SAME_DAY}
    WHERE {DIFFERS} ORDER BY line LIMIT {LISTED}
"""
REPLACE = f"""
    UPDATE traffic AS old SET (views, revenue) = (new.views, new.revenue) FROM incoming AS new
    WHERE {SAME_DAY} AND {DIFFERS}
"""


@dataclass(frozen=True, eq=False)
class Days:
    """Views and revenue, one line for each home and day. `home` indexes `ids`, and `day` is a day number."""

    ids: pa.Array
    home: Ints
    day: Ints
    views: Ints
    revenue: Floats

    def block(self, lines: Ints) -> pa.Table:
        return pa.table(
            {
                "home_id": self.ids.take(self.home[lines]),
                "day": self.day[lines].astype("datetime64[D]"),
                "views": self.views[lines],
                "revenue": self.revenue[lines],
            }
        )

    def shown(self, line: int) -> dict[str, Any]:
        return {
            "Id": self.ids[int(self.home[line])].as_py(),
            "Day": str(day_of(self.day[line])),
            "Views": int(self.views[line]),
            "Revenue": float(self.revenue[line]),
        }


def store_days(write: Write, days: Days, options: Options) -> tuple[dict[str, int], list[Listing]]:
    """Count and list the homes' days that are added and changed. Unless it is a dry run, write them."""
    connection, lines = driver(write.session), np.arange(len(days.day))
    connection.execute(STAGE)
    copy_blocks(
        connection,
        "incoming",
        lines,
        lambda block_lines: days.block(block_lines).append_column("line", [block_lines]),
        lambda share: options.progress("Comparing with what is stored", 0.45 + 0.15 * share),
    )
    connection.execute("ANALYZE incoming (home_id, day)")
    ((stored, changed),) = connection.execute(STORED, prepare=False, binary=True)
    added = np.delete(lines, np.frombuffer(stored or b"", ">i4"))
    changes = [
        days.shown(line) | {"Views before": views, "Revenue before": revenue}
        for line, views, revenue in (connection.execute(CHANGED, prepare=False) if changed else ())
    ]
    if not options.dry_run:
        options.progress("Storing traffic", 0.6)
        if changed:
            connection.execute(REPLACE, prepare=False)
        copy_blocks(
            connection,
            "traffic",
            added,
            days.block,
            lambda share: options.progress("Storing traffic", 0.65 + 0.3 * share),
        )
    return {"added": len(added), "changed": changed, "unchanged": len(lines) - len(added) - changed}, [
        Listing("Added", len(added), list(map(days.shown, added[:LISTED]))),
        Listing("Changed", changed, changes),
    ]
