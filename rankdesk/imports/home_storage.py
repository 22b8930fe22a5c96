"""Comparing a file's homes with the stored ones, and writing the difference, inside Postgres."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg.rows import dict_row

from rankdesk.database.bulk import driver
from rankdesk.desk import Write
from rankdesk.imports.report import LISTED, Listing
from rankdesk.imports.staging import SQL_TYPES, cells_of, copy_blocks
from rankdesk.imports.table import Table
from strategies.arrays import Floats, Ints, Mask
from strategies.fields import ATTRIBUTE_PREFIX, FIELDS

ROWS_A_STEP = 50_000
LABELS = {name: field.label for name, field in FIELDS.items()} | {
    "market_id": "Market",
    "attributes": "Attributes",
}
BOTH = "incoming AS new JOIN homes AS old USING (id)"


@dataclass(frozen=True)
class Difference:
    changed: int
    by_field: dict[str, int]
    listing: Listing


class Incoming:
    """The good rows of a file. Those of stored homes are compared in a temporary table.

    The SQL here is put together from the names in `FIELDS` only. Nothing from the file is part of it.
    """

    def __init__(
        self, write: Write, table: Table, markets: Ints, is_new: Mask, earliest: Floats | None
    ) -> None:
        """`earliest` is a day by which each home was listed, for a file that does not give the day itself."""
        self._connection, self._write, self._table = driver(write.session), write, table
        self._new, self._stored = np.flatnonzero(table.good & is_new), np.flatnonzero(table.good & ~is_new)
        self._attributes = [name for name in table.fields if name.startswith(ATTRIBUTE_PREFIX)]
        self._columns: dict[str, tuple[str, Any]] = {"market_id": ("bigint", markets)}
        for name, field in FIELDS.items():
            if name in table:
                self._columns[name] = SQL_TYPES.get(field.kind, "text"), table.values(name)
        if earliest is not None:
            self._columns["listed_on"] = "date", earliest
        # What each column becomes, from the file's row `new` and the stored row `old`.
        self._values = {name: f"new.{name}" for name in self._columns if name != "id"}
        special = {
            # An export has the name that staff gave an area, and the home keeps the code behind that name.
            "area": "CASE WHEN old.area <> new.area AND (old.market_id, old.area, new.area) IN "
            "(SELECT market_id, code, name FROM areas) THEN old.area ELSE new.area END",
            "active": "coalesce(new.active, old.active)",
            "listed_on": "new.listed_on" if earliest is None else "least(new.listed_on, old.listed_on)",
        }
        self._values |= {name: value for name, value in special.items() if name in self._values}
        if self._attributes:
            merged = "jsonb_strip_nulls(coalesce(old.attributes, '{}') || new.attributes)"
            self._values["attributes"] = f"nullif({merged}, '{{}}')"

    def load(self) -> None:
        """Fill the temporary table."""
        kinds = {"line": "integer"} | {name: kind for name, (kind, _) in self._columns.items()}
        kinds["id"] += ' COLLATE "C"'
        columns = [f"{name} {kind}" for name, kind in kinds.items()] + ["attributes jsonb"] * bool(
            self._attributes
        )
        self._run(f"CREATE TEMPORARY TABLE incoming ({', '.join(columns)}) ON COMMIT DROP")
        self._copy("incoming", self._stored, self._stored_block, "Comparing with what is stored", 0.45, 0.6)
        self._run("CREATE INDEX ON incoming USING brin (line) WITH (pages_per_range = 16)")
        self._run("ANALYZE incoming (id, line)")

    def _copy(
        self,
        target: str,
        rows: Ints,
        block: Callable[[Ints], pa.Table],
        doing: str,
        start: float,
        stop: float,
    ) -> None:
        """Progress runs from `start` to `stop`."""
        progress = self._table.options.progress
        copy_blocks(
            self._connection,
            target,
            rows,
            block,
            lambda share: progress(doing, start + (stop - start) * share),
        )

    def _stored_block(self, rows: Ints) -> pa.Table:
        return pa.table({"line": rows, **self._arrays(rows, unknown_attribute="null")})

    def _new_block(self, rows: Ints) -> pa.Table:
        arrays = self._arrays(rows, unknown_attribute=None)
        if "active" in arrays:
            arrays["active"] = arrays["active"].fill_null(True)
        return pa.table({"revision": np.full(len(rows), self._write.revision), **arrays})

    def _arrays(self, rows: Ints, unknown_attribute: str | None) -> dict[str, pa.Array]:
        """An unknown attribute is spelled as `unknown_attribute`, or left out if that is None."""
        arrays = {name: cells_of(values, kind, rows) for name, (kind, values) in self._columns.items()}
        if self._attributes:
            pairs = []
            for name in self._attributes:
                key = json.dumps(name.removeprefix(ATTRIBUTE_PREFIX))
                cells = self._table.texts(name).take(rows).cast(pa.string()).fill_null(unknown_attribute)
                pairs.append(pc.binary_join_element_wise(f",{key}:", cells, "").fill_null(""))
            inside = pc.utf8_slice_codeunits(pc.binary_join_element_wise(*pairs, ""), 1)
            objects = pc.binary_join_element_wise("{", inside, "}", "")
            arrays["attributes"] = pc.if_else(pc.equal(inside, ""), None, objects)
        return arrays

    def _differs(self, name: str) -> str:
        value = self._values[name]
        differs = f"old.{name} IS DISTINCT FROM {value}"
        if name == "tags":  # exports list the same tags in another order each time
            return f"({differs} AND (old.tags @> {value} AND old.tags <@ {value}) IS NOT TRUE)"
        return f"({differs})"

    @property
    def _any_differs(self) -> str:
        return f"({' OR '.join(map(self._differs, self._values))})"

    def compare(self) -> Difference:
        counts = ", ".join(
            f"count(*) FILTER (WHERE {self._differs(name)}) AS {name}" for name in self._values
        )
        (totals,) = self._run(f"SELECT count(*) AS homes, {counts} FROM {BOTH} WHERE {self._any_differs}")
        changed = totals.pop("homes")
        by_field = {name: number for name, number in totals.items() if number}
        examples: list[dict[str, Any]] = []
        if changed:
            pairs = ", ".join(
                f"{self._differs(name)} AS differs_{name}, old.{name} AS old_{name}, "
                f"{self._values[name]} AS new_{name}"
                for name in by_field
            )
            query = f"SELECT id, old.name, {pairs} FROM {BOTH} WHERE {self._any_differs} ORDER BY line"
            examples = [
                {"Id": row["id"], "Name": row["name"], "Changes": _changes(row, list(by_field))}
                for row in self._run(f"{query} LIMIT {LISTED}")
            ]
        by_field = {
            name.removesuffix("_id") if name == "market_id" else name: n for name, n in by_field.items()
        }
        return Difference(changed, by_field, Listing("Changed", changed, examples))

    def inactive(self) -> int:
        return int(self._run(f"SELECT count(*) FROM {BOTH} WHERE NOT old.active")[0]["count"])

    def missing(self, markets: list[int], also_listed: list[str], *, deactivate: bool) -> Listing:
        """The active homes of these markets that the file does not list."""
        unlisted = (
            "market_id = ANY(%(markets)s) AND active "
            "AND NOT EXISTS (SELECT FROM incoming WHERE id = homes.id) "
            "AND NOT EXISTS (SELECT FROM unnest(%(also)s::text[]) AS listed WHERE listed = homes.id)"
        )
        given = {"markets": markets, "also": also_listed}
        shown = 'id AS "Id", name AS "Name", area AS "Area", count(*) OVER () AS total'
        rows = self._run(f"SELECT {shown} FROM homes WHERE {unlisted} ORDER BY id LIMIT {LISTED}", given)
        totals = [row.pop("total") for row in rows]
        if deactivate and rows:
            self._run(
                f"UPDATE homes SET active = false, revision = %(revision)s WHERE {unlisted}",
                given | {"revision": self._write.revision},
            )
        return Listing("No longer listed", max(totals, default=0), rows)

    def store(self, *, changed: bool) -> None:
        """Write the homes that differ and the new ones, in steps so that progress shows."""
        names, values = ", ".join(self._values), ", ".join(self._values.values())
        update = (
            f"UPDATE homes AS old SET (revision, {names}) = (%(revision)s, {values}) FROM incoming AS new "
            f"WHERE new.id = old.id AND line >= %(start)s AND line < %(stop)s AND {self._any_differs}"
        )
        revision = self._write.revision
        share = 0.4 * len(self._stored) / len(self._table)
        for start in range(0, len(self._table) if changed else 0, ROWS_A_STEP):
            self._table.options.progress("Storing homes", 0.6 + share * start / len(self._table))
            self._run(update, {"revision": revision, "start": start, "stop": start + ROWS_A_STEP})
        self._copy("homes", self._new, self._new_block, "Storing homes", 0.6 + share, 1)

    def _run(self, statement: str, given: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        with self._connection.cursor(row_factory=dict_row) as cursor:
            cursor.execute(statement.encode(), given, prepare=False)
            return cursor.fetchall() if cursor.description else []


def _changes(row: dict[str, Any], names: list[str]) -> str:
    parts = []
    for name in names:
        old, new = row[f"old_{name}"], row[f"new_{name}"]
        if not row[f"differs_{name}"]:
            continue
        if name == "tags":
            gained, lost = set(new or ()) - set(old or ()), set(old or ()) - set(new or ())
            parts.append(f"Tags: {len(gained)} more, {len(lost)} fewer")
        elif name in ("market_id", "attributes", "photo_url"):
            parts.append(LABELS[name])
        else:
            parts.append(f"{LABELS[name]}: {_shown(old)} → {_shown(new)}")
    return "; ".join(parts)


def _shown(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "unknown", True: "yes", False: "no"}[value]
    return f"{value:,}".removesuffix(".0") if isinstance(value, int | float) else str(value)
