"""Find homes by name, id, owner, address or area."""

from dataclasses import dataclass

import numpy as np

from rankdesk.core.actors import Actor, Right
from strategies.base.arrays import Ints
from strategies.index.catalog import Catalog
from strategies.index.homes import Homes
from strategies.index.text import fold

SEARCHED_FIELDS = ("id", "owner_id", "name", "address", "area")


@dataclass(frozen=True, eq=False)
class HomeMatches:
    """The best matches as rows of the catalog. `total` counts all matches."""

    rows: Ints
    total: int


def find_homes(catalog: Catalog, actor: Actor, text: str = "", limit: int = 20) -> HomeMatches:
    """Find the actor's homes that contain every word of `text`, ignoring case and accents.

    A word may match in part. A whole id comes first, then a whole owner's id, then a whole name; the
    rest go by name.
    """
    homes = catalog.homes
    texts, by_name = _index(homes)
    rows = by_name.tolist()
    if not actor.may(Right.SEE_INSIDE):
        owners = homes["owner_id"]
        rows = [row for row in rows if owners[row] in actor.owner_ids]
    for word in fold(text).split():
        rows = [row for row in rows if word in texts[row]]
    if wanted := fold(text):
        rows.sort(key=lambda row: [*texts[row].split("\0")[:3], wanted].index(wanted))
    return HomeMatches(np.array(rows[:limit], np.int64), len(rows))


def _index(homes: Homes) -> tuple[list[str], Ints]:
    """Return each home's folded text and the rows in order of name, cached on `homes`."""

    def build() -> tuple[list[str], Ints]:
        columns = zip(*(homes[name] for name in SEARCHED_FIELDS), strict=True)
        texts = [fold("\0".join(value or "" for value in values)) for values in columns]
        names = [(not name, fold(name or "")) for name in homes["name"]]
        ids = homes["id"]
        return texts, np.array(sorted(range(len(homes)), key=lambda row: (names[row], ids[row])), np.int64)

    return homes.derived("finder", SEARCHED_FIELDS, build)
