"""Importing homes' photos as perceptual hashes, by which re-posts are found. No photo is kept or fetched."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import func, select

from models import HomeRow, MarketRow, PhotosRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.bulk import is_among, shadow_table
from rankdesk.core.database.locks import Lock
from rankdesk.ingest.kinds.photos.columns import PHOTOS
from rankdesk.ingest.known_homes import refuse_demo, require_homes
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.pipeline import import_table
from rankdesk.ingest.report import MAX_LISTED, Listing, Outcome, Report
from rankdesk.inventory.markets import existing_market
from rankdesk.inventory.reposts.storage import store_photos, stored_hashes
from rankdesk.store.desk import BulkWrite, Desk
from strategies.base.phrases import count_noun, join_with_and

MAX_PHOTOS = 500  # of one home
HASH, HASH_SEPARATOR = r"(?:0x)?([0-9a-fA-F]{16})", r"""[\s,;|\[\]{}'"]"""


def import_photos(
    desk: Desk, actor: Actor, path: Path, market: str | None = None, options: Options = DEFAULTS
) -> Report:
    """Replace the photos of the homes in a table of hashes, which has one or several on each row."""
    return import_table(desk, actor, path, PHOTOS, options, partial(_store, market=market), [Lock.HOMES])


def _store(write: BulkWrite, table: Table, *, market: str | None) -> Outcome:
    named_market = existing_market(write.session, market) if market is not None else None
    markets = require_homes(write.session, table, named_market)
    ids, cells = table.texts("id"), table.texts("photo_hash")
    is_readable = cells.matches(f"{HASH_SEPARATOR}*(?:{HASH}(?:{HASH_SEPARATOR}+|$))*")
    table.refuse(~is_readable, "photo_hash", "is not a hash of 16 hexadecimal digits, or a list of them")
    in_cell = [re.findall(HASH, text) for text in cells.distinct.to_pylist()]
    photos = np.bincount(ids.codes, np.array([len(cell_hashes) for cell_hashes in in_cell])[cells.codes])
    table.refuse(photos[ids.codes] > MAX_PHOTOS, "id", f"has more than {MAX_PHOTOS} photos")
    table.settle()

    hashes: defaultdict[str, list[str]] = defaultdict(list)
    home_ids, good = ids.distinct.to_pylist(), table.good
    for home, cell in zip(ids.codes[good].tolist(), cells.codes[good].tolist(), strict=True):
        hashes[home_ids[home]] += in_cell[cell]
    table.options.progress("Matching", 0.6)
    return replace_photos(write, hashes, markets)


def replace_photos(
    write: BulkWrite, hashes: Mapping[str, Sequence[str]], markets: list[MarketRow]
) -> Outcome:
    """Replace some homes' photo hashes, given in hexadecimal, and report the re-posts that they reveal."""
    refuse_demo(markets)
    write.expect_rows(len(hashes))
    if write.is_preview:
        shadow_table(write.session, PhotosRow.__tablename__)
    session, before = write.session, _reposts(write, markets)
    stored, verdicts, differing = stored_hashes(session, hashes), Counter[str](), {}
    for home_id, home_hashes in hashes.items():
        numbers = sorted({int.from_bytes(bytes.fromhex(hex_hash), signed=True) for hex_hash in home_hashes})
        if numbers != stored.get(home_id, []):
            differing[home_id] = numbers
        verdicts[
            "unchanged" if home_id not in differing else "changed" if home_id in stored else "added"
        ] += 1
    store_photos(write, differing)

    after, names = _reposts(write, markets), [market.name for market in markets]
    found = sorted(after.keys() - before.keys())
    examples = [{"Id": home_id, "Name": after[home_id][0], "Address": after[home_id][1]} for home_id in found]
    without_address = select(func.count()).where(
        is_among(PhotosRow.home_id, hashes), PhotosRow.street.is_(None)
    )
    lacking = session.scalar(without_address)
    return Outcome(
        subject=f"the photos of {count_noun(len(hashes), 'home')} in {join_with_and(names)}",
        counts={name: verdicts[name] for name in ("added", "changed", "unchanged")} | {"reposts": len(after)},
        markets=names,
        listings=[Listing("New re-posts", len(found), examples[:MAX_LISTED])],
        notes=[f"Re-posts: {len(after):,}, where there were {len(before):,}."],
        warnings=[f"Not matched, for lack of an address: {count_noun(lacking, 'home')}."] if lacking else [],
    )


def _reposts(write: BulkWrite, markets: list[MarketRow]) -> dict[str, tuple[str | None, str | None]]:
    """Return the name and address, by id, of each home that is a re-post of an older one."""
    query = select(HomeRow.id, HomeRow.name, HomeRow.address).join(PhotosRow)
    query = query.where(
        PhotosRow.shared.is_not(None), HomeRow.market_id.in_([market.id for market in markets])
    )
    return {home_id: (name, address) for home_id, name, address in write.session.execute(query)}
