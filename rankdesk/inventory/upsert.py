"""The shared rules for writing homes: which value wins, what counts as a change, and the revision stamps.

Imports, API batches and the edit form all write through `Upsert`, and differ in how their rows reach
Postgres. The SQL is put together from column names only; no given value is ever part of it.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from rankdesk.core.database.bulk import driver_connection
from rankdesk.inventory.reposts.storage import rematch_changed_homes
from rankdesk.store.desk import Write
from strategies.base.fields import FLAGS


def _merged(column: str) -> str:
    """Return the SQL for a column's new value. A given value wins, and null clears the stored one."""
    if column in FLAGS:  # never unknown
        return f"coalesce(new.{column}, old.{column})"
    if column == "attributes":  # merged key by key
        return "nullif(jsonb_strip_nulls(coalesce(old.attributes, '{}') || new.attributes), '{}')"
    return f"new.{column}"


class Upsert:
    """A write of some columns of homes, as SQL over a given row `new` and the stored row `old`.

    `values` has the expression that each column becomes; a source with a rule of its own replaces it.
    The lists in the `unordered` columns do not count as changed when only their order is.
    """

    def __init__(self, write: Write, columns: Iterable[str], unordered: Iterable[str] = ()) -> None:
        self._write, self._unordered = write, frozenset(unordered)
        self.values = {column: _merged(column) for column in columns if column != "id"}

    def differs(self, column: str) -> str:
        """Return the SQL condition that a column of a stored home changes."""
        old, value = f"old.{column}", self.values[column]
        differs = f"{old} IS DISTINCT FROM {value}"
        if column in self._unordered:
            return f"({differs} AND ({old} @> {value} AND {old} <@ {value}) IS NOT TRUE)"
        return f"({differs})"

    @property
    def any_differs(self) -> str:
        return f"({' OR '.join(map(self.differs, self.values))})"

    @property
    def new_home_stamps(self) -> dict[str, int]:
        """The stamps of a new home: catalogs load by `revision`, and undo goes by `added_in`."""
        return {"revision": self._write.revision, "added_in": self._write.revision}

    def update(self, source: str, steps: Iterable[Mapping[str, Any]], *, list_ids: bool = False) -> set[str]:
        """Write and stamp the stored homes that differ from the rows of `source`, and match re-posts again.

        `source` is a query, which is run once with each step's parameters. With `list_ids`, the result is
        the ids of the homes that changed. The trigger on `homes` keeps the values that they had.
        """
        values = {"revision": "%(revision)s"} | self.values
        if "active" in values:
            values.setdefault("is_delisted", f"old.is_delisted AND NOT {values['active']}")
        statement = (
            f"UPDATE homes AS old SET ({', '.join(values)}) = ({', '.join(values.values())}) "
            f"FROM ({source}) AS new WHERE new.id = old.id AND {self.any_differs}"
        )
        if list_ids:
            statement += " RETURNING old.id"
        connection, stamp = driver_connection(self._write.session), {"revision": self._write.revision}
        home_ids: set[str] = set()
        updated = 0
        for parameters in steps:
            cursor = connection.execute(statement.encode(), {**parameters, **stamp}, prepare=False)
            updated += cursor.rowcount
            if list_ids:
                home_ids.update(home_id for (home_id,) in cursor)
        if updated:  # a new home has no photos yet, so adding one changes no match
            rematch_changed_homes(self._write)
        return home_ids
