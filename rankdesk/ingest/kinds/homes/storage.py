"""Comparing a file's homes with the stored ones, and writing the difference, inside Postgres."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg.rows import dict_row

from rankdesk.core.database.bulk import driver_connection
from rankdesk.ingest.kinds.homes.stand_ins import given_values
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.report import MAX_LISTED, Listing
from rankdesk.ingest.staging import SQL_TYPES, copy_blocks, copy_column
from rankdesk.inventory.upsert import Upsert
from rankdesk.store.desk import Write
from strategies.base.arrays import Floats, Ints, Mask
from strategies.base.fields import ATTRIBUTE_PREFIX, FIELDS, FLAGS

ROWS_PER_STEP = 50_000
LABELS = {name: field.label for name, field in FIELDS.items()} | {
    "market_id": "Market",
    "attributes": "Attributes",
}
TAG_LISTS = [name for name, field in FIELDS.items() if field.kind == "tags"]
SELECT_STEP = "SELECT * FROM incoming WHERE line >= %(start)s AND line < %(stop)s"
BOTH = "incoming AS new JOIN homes AS old USING (id)"
IS_FROM_API = "(added_in IN (SELECT id FROM changes WHERE action = 'homes')) IS TRUE"
# The homes that a file lists are those in `incoming`, and those of its skipped rows.
COUNT_HOMES = f"""
    SELECT old.market_id, count(*) FILTER (WHERE old.active) AS active,
        count(*) FILTER (WHERE old.active AND listed.id IS NULL) AS lacking,
        count(*) FILTER (WHERE old.active AND listed.id IS NULL AND {IS_FROM_API}) AS from_api,
        count(*) FILTER (WHERE NOT old.active AND listed.id IS NOT NULL) AS listed_inactive
    FROM homes AS old
    LEFT JOIN (SELECT id FROM incoming UNION ALL SELECT unnest(%(skipped)s::text[])) AS listed USING (id)
    WHERE old.market_id = ANY(%(markets)s) GROUP BY 1
"""
RECORD_LISTED = f"""
    INSERT INTO listed_homes (revision, part, fields, home_ids)
    SELECT %(revision)s, line / {ROWS_PER_STEP}, %(fields)s::text[], array_agg(id) FROM incoming GROUP BY 2
"""
IS_MISSING = f"""
    market_id = ANY(%(markets)s) AND active AND NOT {IS_FROM_API}
    AND NOT EXISTS (SELECT FROM incoming WHERE id = homes.id)
    AND NOT EXISTS (SELECT FROM unnest(%(skipped)s::text[]) AS listed WHERE listed = homes.id)
"""


@dataclass(frozen=True)
class Difference:
    """What a file changes in stored homes.

    `losses` counts, by market and field, the active homes that lose a value, or are deactivated.
    """

    changed: int
    by_field: dict[str, int]
    listing: Listing
    losses: dict[int, dict[str, int]]
    reactivated: int


@dataclass(frozen=True)
class MarketCounts:
    """Counts of a market's stored homes, against a file.

    `lacking` are the active homes that the file does not list, and `from_api` those of them that the API
    added. `listed_inactive` are the inactive homes that it lists.
    """

    active: int = 0
    lacking: int = 0
    from_api: int = 0
    listed_inactive: int = 0


class StagedHomes:
    """A file's good rows, staged for an upsert into `homes`.

    Stored homes are compared in the temporary table `incoming`, and new ones are copied straight in. The SQL
    is built only from the names in `FIELDS`: nothing from the file is part of it.
    """

    def __init__(
        self, write: Write, table: Table, markets: Ints, is_new: Mask, earliest: Floats | None
    ) -> None:
        """`earliest` is a day by which each home was listed, for a file that does not give the day itself."""
        self._connection, self._write, self._table = driver_connection(write.session), write, table
        self._new, self._stored = np.flatnonzero(table.good & is_new), np.flatnonzero(table.good & ~is_new)
        ids = table.texts("id")
        skipped = np.unique(ids.codes[table.bad & ~is_new])
        self._skipped = ids.distinct.take(skipped[~np.isin(skipped, ids.codes[self._stored])]).to_pylist()
        self._attributes = [name for name in table.fields if name.startswith(ATTRIBUTE_PREFIX)]
        self._columns: dict[str, tuple[str, Any]] = {"market_id": ("bigint", markets)}
        self._passed_over: dict[str, Mask] = {}
        for name, field in FIELDS.items():
            if given := given_values(table, name):
                values, passed_over = given
                if isinstance(values, np.ndarray):
                    values = field.mask_unknown_zeros(values)
                self._columns[name] = SQL_TYPES.get(field.kind, "text"), values
                if passed_over.any():
                    self._passed_over[name] = passed_over
        self._given = set(self._columns)
        if earliest is not None:
            self._columns["listed_on"] = "date", earliest
        columns = [*self._columns, "attributes"] if self._attributes else self._columns
        # Other systems' exports list the same tags in another order each time.
        self._upsert = Upsert(write, columns, unordered=TAG_LISTS)
        self._values = self._upsert.values
        for name in self._passed_over:
            self._values[name] = f"CASE WHEN new.keeps_{name} THEN old.{name} ELSE {self._values[name]} END"
        if earliest is not None:
            self._values["listed_on"] = "least(new.listed_on, old.listed_on)"
        if "area" in self._values:
            # An export has the name that staff gave an area, and the home keeps the code behind that name.
            self._values["area"] = (
                "CASE WHEN old.area <> new.area AND (old.market_id, old.area, new.area) IN "
                "(SELECT market_id, code, name FROM areas) THEN old.area ELSE new.area END"
            )

    def load(self) -> None:
        """Copy the rows of homes that are already stored into the temporary table."""
        sql_types = {"line": "integer"} | {name: sql_type for name, (sql_type, _) in self._columns.items()}
        sql_types["id"] += ' COLLATE "C"'
        columns = [f"{name} {sql_type}" for name, sql_type in sql_types.items()]
        if self._attributes:
            columns.append("attributes jsonb")
        columns += [f"keeps_{name} boolean" for name in self._passed_over]
        self._run(f"CREATE TEMPORARY TABLE incoming ({', '.join(columns)}) ON COMMIT DROP")
        self._copy("incoming", self._stored, self._stored_block, "Comparing with what is stored", 0.45, 0.6)
        self._run("CREATE INDEX ON incoming USING brin (line) WITH (pages_per_range = 16)")
        self._run("ANALYZE incoming (id, line)")

    def _copy(
        self,
        target: str,
        rows: Ints,
        build_block: Callable[[Ints], pa.Table],
        step: str,
        start: float,
        stop: float,
    ) -> None:
        """COPY rows into a table, while the progress bar runs from `start` to `stop`."""
        progress = self._table.options.progress
        copy_blocks(
            self._connection,
            target,
            rows,
            build_block,
            lambda share: progress(step, start + (stop - start) * share),
        )

    def _stored_block(self, rows: Ints) -> pa.Table:
        keeps = {f"keeps_{name}": passed_over[rows] for name, passed_over in self._passed_over.items()}
        return pa.table({"line": rows, **self._arrays(rows, unknown_attribute="null"), **keeps})

    def _new_block(self, rows: Ints) -> pa.Table:
        arrays = self._arrays(rows, unknown_attribute=None)
        arrays |= {name: arrays[name].fill_null(FLAGS[name].default) for name in FLAGS.keys() & arrays}
        stamps = {name: np.full(len(rows), stamp) for name, stamp in self._upsert.new_home_stamps.items()}
        return pa.table(stamps | arrays)

    def _arrays(self, rows: Ints, unknown_attribute: str | None) -> dict[str, pa.Array]:
        """Return rows' columns for COPY. An unknown attribute is `unknown_attribute`, or absent if None."""
        arrays = {
            name: copy_column(values, sql_type, rows) for name, (sql_type, values) in self._columns.items()
        }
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

    def resulting_numbers(self, name: str) -> Floats:
        """Return a numeric field as the import leaves it, by row. It is NaN in rows that are not stored."""
        numbers = np.full(len(self._table), np.nan)
        if name in self._columns:
            np.copyto(numbers, self._columns[name][1], where=self._table.good)
        if name not in self._columns or name in self._passed_over:
            keeps = f"new.keeps_{name}" if name in self._columns else "true"
            [kept] = self._run(
                f"SELECT array_agg(line) AS rows, array_agg(old.{name}) AS numbers FROM {BOTH} "
                f"WHERE {keeps} AND old.{name} IS NOT NULL"
            )
            numbers[kept["rows"] or []] = kept["numbers"] or []
        return numbers

    def count_homes(self, markets: list[int]) -> dict[int, MarketCounts]:
        rows = self._run(COUNT_HOMES, {"markets": markets, "skipped": self._skipped})
        return dict.fromkeys(markets, MarketCounts()) | {
            row.pop("market_id"): MarketCounts(**row) for row in rows
        }

    def reactivate_listed(self, whole_markets: list[int], *, everyone: bool) -> None:
        """Make the upsert reactivate listed homes: `everyone`, or those delisted from `whole_markets`.

        A value in the file's `active` column overrides this.
        """
        if everyone or whole_markets:
            is_whole = f"new.market_id = ANY(ARRAY{list(map(int, whole_markets))}::bigint[])"
            default = "true" if everyone else f"(old.active OR old.is_delisted AND {is_whole})"
            self._values["active"] = (
                f"coalesce(new.active, {default})" if "active" in self._columns else default
            )

    def compare(self) -> Difference:
        """Count what the upsert would change, and list the first changed homes."""
        tests = {name: self._upsert.differs(name) for name in self._values}
        lost = {
            name: f"old.{name} IS NOT NULL AND {self._values[name]} IS NULL" for name in FIELDS.keys() & tests
        }
        keys = {f"key{number}": name for number, name in enumerate(self._attributes)}
        lost |= {
            name: f"old.attributes ? %({key})s AND new.attributes ->> %({key})s IS NULL"
            for key, name in keys.items()
        }
        active = self._values.get("active", "old.active")
        lost["active"] = f"NOT {active}"
        counts = ", ".join(
            f"count(*) FILTER (WHERE {test})"
            for test in (
                "true",
                f"NOT old.active AND {active}",
                *tests.values(),
                *(f"old.active AND {condition}" for condition in lost.values()),
            )
        )
        rows = self._run(
            f"SELECT old.market_id, ARRAY[{counts}] AS counts FROM {BOTH} "
            f"WHERE {self._upsert.any_differs} GROUP BY 1",
            {key: name.removeprefix(ATTRIBUTE_PREFIX) for key, name in keys.items()},
        )
        losses = {row["market_id"]: dict(zip(lost, row["counts"][-len(lost) :], strict=True)) for row in rows}
        changed, reactivated, *totals = np.sum(
            [[0] * (2 + len(tests) + len(lost)), *(row["counts"] for row in rows)], axis=0
        ).tolist()
        by_field = {name: number for name, number in zip(tests, totals, strict=False) if number}
        examples: list[dict[str, Any]] = []
        if changed:
            pairs = ", ".join(
                f"{self._upsert.differs(name)} AS differs_{name}, old.{name} AS old_{name}, "
                f"{self._values[name]} AS new_{name}"
                for name in by_field
            )
            query = f"SELECT id, old.name, {pairs} FROM {BOTH} WHERE {self._upsert.any_differs} ORDER BY line"
            examples = [
                {"Id": row["id"], "Name": row["name"], "Changes": _describe_changes(row, list(by_field))}
                for row in self._run(f"{query} LIMIT {MAX_LISTED}")
            ]
        by_field = {
            name.removesuffix("_id") if name == "market_id" else name: number
            for name, number in by_field.items()
        }
        return Difference(changed, by_field, Listing("Changed", changed, examples), losses, reactivated)

    def count_inactive(self) -> int:
        """Count the listed homes that would stay inactive, though the file does not say that they are."""
        is_unspecified = "new.active IS NULL" if "active" in self._columns else "true"
        stays = f"NOT old.active AND NOT {self._values.get('active', 'false')} AND {is_unspecified}"
        return int(self._run(f"SELECT count(*) FROM {BOTH} WHERE {stays}")[0]["count"])

    def list_missing(self, markets: list[int]) -> list[dict[str, Any]]:
        """Return the first active homes of these markets that the file lacks, bar those the API added."""
        query = f'SELECT id AS "Id", name AS "Name", area AS "Area" FROM homes WHERE {IS_MISSING} ORDER BY id'
        return self._run(f"{query} LIMIT {MAX_LISTED}", {"markets": markets, "skipped": self._skipped})

    def delist_missing(self, markets: list[int]) -> None:
        """Deactivate these markets' homes that the file lacks, apart from those that the API added."""
        parameters = {"markets": markets, "skipped": self._skipped, "revision": self._write.revision}
        values = "(active, is_delisted, revision) = (false, true, %(revision)s)"
        self._run(f"UPDATE homes SET {values} WHERE {IS_MISSING}", parameters)

    def store(self, *, changed: bool) -> None:
        """Write the homes that differ and the new ones, in steps so that progress shows."""
        share = 0.4 * len(self._stored) / len(self._table)

        def steps() -> Iterator[dict[str, int]]:
            for start in range(0, len(self._table), ROWS_PER_STEP):
                self._table.options.progress("Storing homes", 0.6 + share * start / len(self._table))
                yield {"start": start, "stop": start + ROWS_PER_STEP}

        if changed:
            self._upsert.update(SELECT_STEP, steps())
        given_fields = [name for name in self._values if name in self._given or name == "attributes"]
        self._run(RECORD_LISTED, {"revision": self._write.revision, "fields": given_fields})
        self._copy("homes", self._new, self._new_block, "Storing homes", 0.6 + share, 1)

    def _run(self, statement: str, parameters: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        with self._connection.cursor(row_factory=dict_row) as cursor:
            cursor.execute(statement.encode(), parameters, prepare=False)
            return cursor.fetchall() if cursor.description else []


def _describe_changes(row: dict[str, Any], names: list[str]) -> str:
    parts = []
    for name in names:
        old, new = row[f"old_{name}"], row[f"new_{name}"]
        if not row[f"differs_{name}"]:
            continue
        if name in TAG_LISTS:
            gained, lost = set(new or ()) - set(old or ()), set(old or ()) - set(new or ())
            parts.append(f"{LABELS[name]}: {len(gained)} more, {len(lost)} fewer")
        elif name not in FIELDS or FIELDS[name].is_link:
            parts.append(LABELS[name])
        else:
            parts.append(f"{LABELS[name]}: {_format_value(old)} → {_format_value(new)}")
    return "; ".join(parts)


def _format_value(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "unknown", True: "yes", False: "no"}[value]
    return f"{value:,}".removesuffix(".0") if isinstance(value, int | float) else str(value)
