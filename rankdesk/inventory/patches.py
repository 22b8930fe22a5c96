"""Write partial updates to a few homes, each with its own fields, for API batches and the edit form."""

from collections.abc import Collection, Mapping
from functools import cache, partial
from typing import Any

from psycopg.types.json import Jsonb
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import AreaRow, HomeRow
from rankdesk.core.database.bulk import driver_connection, is_among
from rankdesk.core.edits import as_json
from rankdesk.core.errors import RankdeskError
from rankdesk.inventory.upsert import Upsert
from rankdesk.store.desk import Write
from strategies.base.fields import FLAGS
from strategies.base.geo import Point

# Each stored home with its patch laid over it, so that a field that the patch lacks keeps its value.
PATCHED = """
    SELECT patched.* FROM homes, jsonb_populate_record(homes, %(patches)s -> homes.id) AS patched
    WHERE homes.id = ANY(%(ids)s)
"""
# A new home is its patch laid over a blank home.
INSERT = """
    INSERT INTO homes ({columns}) SELECT {values}
    FROM jsonb_populate_record(NULL::homes, %(blank)s) AS old,
        jsonb_array_elements(%(patches)s) AS patch, jsonb_populate_record(old, patch) AS new
"""
BLANK_HOME = {name: flag.default for name, flag in FLAGS.items()} | {"is_delisted": False}


class HomePatches:
    """Changes to some homes, gathered in order and then stored together. Of two values, the later wins."""

    def __init__(self, write: Write, home_ids: Collection[str]) -> None:
        self._write = write
        self._area_names = cache(partial(_area_names, write.session))
        columns = HomeRow.id, HomeRow.market_id, HomeRow.latitude, HomeRow.longitude, HomeRow.area
        rows = write.session.execute(select(*columns).where(is_among(HomeRow.id, home_ids)))
        self._stored = {row.id: row._asdict() for row in rows}
        self._patches: dict[str, dict[str, Any]] = {}

    def __contains__(self, home_id: str) -> bool:
        return home_id in self._stored or home_id in self._patches

    @property
    def added(self) -> set[str]:
        return self._patches.keys() - self._stored.keys()

    def market_id(self, home_id: str) -> int:
        return self._current_value(home_id, "market_id")

    def coordinates(self, home_id: str) -> Point:
        return Point(self._current_value(home_id, "latitude"), self._current_value(home_id, "longitude"))

    def area_name(self, home_id: str) -> str | None:
        """Return the name that people see for a home's area, which is its code unless staff renamed it."""
        code = self._current_value(home_id, "area")
        return self._area_names(self.market_id(home_id)).get(code, code)

    def add(self, home_id: str, market_id: int, details: Mapping[str, Any]) -> None:
        """Start a home that is not stored yet, with the details that it has unless `change` gives others."""
        self._patches[home_id] = {"id": home_id, "market_id": market_id, **details}

    def change(self, home_id: str, details: Mapping[str, Any], attributes: Mapping[str, Any]) -> bool:
        """Patch a home with validated details, and return whether they change its coordinates.

        An attribute of None is cleared.
        """
        values, before = dict(details), self.coordinates(home_id)
        patch = self._patches.setdefault(home_id, {})
        if "area" in values and (area := values.pop("area")) != self.area_name(home_id):
            codes = {name: code for code, name in self._area_names(self.market_id(home_id)).items()}
            values["area"] = codes.get(area, area)
        if "active" in values:  # an explicit decision, which a later import must not reverse
            values["is_delisted"] = False
        if attributes:
            values["attributes"] = {**patch.get("attributes", {}), **attributes}
        patch |= values
        if self.coordinates(home_id) == (0, 0):
            raise RankdeskError(
                "Latitude 0 and longitude 0 is a spot in the open sea, not a home's position."
            )
        return self.coordinates(home_id) != before

    def store(self) -> set[str]:
        """Write the patches, and return the ids of the homes that were added or changed."""
        patches = {
            home_id: {name: as_json(value) for name, value in patch.items()}
            for home_id, patch in self._patches.items()
            if patch
        }
        written = self.added
        if written:
            self._insert([patches.pop(home_id) for home_id in sorted(written)])
        if patches:
            parameters = {"patches": Jsonb(patches), "ids": list(patches)}
            written |= self._upsert(patches.values()).update(PATCHED, [parameters], list_ids=True)
        return written

    def _insert(self, patches: list[dict[str, Any]]) -> None:
        upsert = self._upsert(patches)
        blank = BLANK_HOME | upsert.new_home_stamps
        values = {name: f"new.{name}" for name in ("id", *blank)} | upsert.values
        statement = INSERT.format(columns=", ".join(values), values=", ".join(values.values()))
        parameters = {"blank": Jsonb(blank), "patches": Jsonb(patches)}
        driver_connection(self._write.session).execute(statement.encode(), parameters, prepare=False)

    def _upsert(self, patches: Collection[dict[str, Any]]) -> Upsert:
        return Upsert(self._write, sorted({name for patch in patches for name in patch}))

    def _current_value(self, home_id: str, column: str) -> Any:
        """Return a home's market, coordinate or area with the patches so far, or None if it has none yet."""
        return self._patches.get(home_id, {}).get(column, self._stored.get(home_id, {}).get(column))


def _area_names(session: Session, market_id: int) -> dict[str | None, str]:
    query = select(AreaRow.code, AreaRow.name).filter_by(market_id=market_id)
    return {area.code: area.name for area in session.execute(query)}
