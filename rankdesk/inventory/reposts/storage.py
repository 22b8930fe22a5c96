"""Store photos' hashes, and keep the stored matches of re-posts up to date.

Whatever writes homes calls `rematch_changed_homes` in the same transaction, so no job has to run.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b
from typing import Any

from sqlalchemy import ARRAY, BigInteger, ColumnElement, any_, bindparam, delete, exists, select, text
from sqlalchemy.dialects.postgresql import array
from sqlalchemy.orm import Session

from models import HomeChangeRow, HomeRow, OverruleRow, PhotosRow
from rankdesk.core.database.bulk import copy_rows, fetch_in_batches, is_among
from rankdesk.inventory.reposts.addresses import normalize_address
from rankdesk.inventory.reposts.matching import Listing, find_copies
from rankdesk.store.desk import Write

MATCH_FIELDS = ("market_id", "address", "bedrooms", "gender", "listed_on")
OLDEST_FIRST = (HomeRow.listed_on.nulls_last(), HomeRow.reviews.desc().nulls_last(), HomeRow.id)
# A row's revision changes only with its group, since every process reloads the rows with a new revision.
UPDATE = """
    UPDATE photos AS old SET (street, repost_group, shared, revision) = (
        new.street, new.repost_group, new.shared,
        CASE WHEN old.repost_group IS DISTINCT FROM new.repost_group THEN :revision ELSE old.revision END
    )
    FROM unnest(
        CAST(:ids AS text[]), CAST(:streets AS bigint[]), CAST(:groups AS bigint[]), CAST(:shared AS int[])
    ) AS new (home_id, street, repost_group, shared)
    WHERE old.home_id = new.home_id COLLATE "C"
"""

StoredMatch = tuple[int | None, int | None, int | None]  # a row's street, group and shared photos


def rematch_changed_homes(write: Write) -> None:
    """Match again around the homes in which this write has changed a field that matching uses."""
    write.session.flush()
    change = HomeChangeRow
    matters = exists().where(
        change.home_id == HomeRow.id,
        change.revision == write.revision,
        change.before.has_any(array(MATCH_FIELDS)),
    )
    _rematch(write, (HomeRow.revision == write.revision) & matters)


def rematch(write: Write, home_ids: Collection[str]) -> None:
    _rematch(write, is_among(PhotosRow.home_id, home_ids))


def stored_hashes(session: Session, home_ids: Collection[str]) -> dict[str, list[int]]:
    query = select(PhotosRow.home_id, PhotosRow.hashes).where(is_among(PhotosRow.home_id, home_ids))
    return {home_id: hashes for rows in fetch_in_batches(session, query) for home_id, hashes in rows}


def store_photos(write: Write, hashes: Mapping[str, Sequence[int]]) -> None:
    """Replace all photos of some stored homes. Each hash is the 64 bits as a signed number."""
    session, of_these_homes = write.session, is_among(PhotosRow.home_id, hashes)
    preserved = ("home_id", "street", "repost_group", "shared", "revision")
    replaced = (
        delete(PhotosRow).where(of_these_homes).returning(*(getattr(PhotosRow, name) for name in preserved))
    )
    old = {row[0]: row for row in session.execute(replaced, execution_options={"synchronize_session": False})}
    rows = (
        (*old.get(home_id, (home_id, None, None, None, 0)), "{" + ",".join(map(str, home_hashes)) + "}")
        for home_id, home_hashes in hashes.items()
    )
    copy_rows(session, PhotosRow.__tablename__, (*preserved, "hashes"), rows)
    rematch(write, hashes)


def _rematch(write: Write, touched: ColumnElement[bool]) -> None:
    """Recompute the matches of every street that the touched homes are at, or were."""
    session = write.session
    listings, stored = _load_listings(session, touched)
    if not stored:
        return
    streets = {
        *(listing.street for listing in listings),
        *(street for street, _, _ in stored.values() if street),
    }
    in_streets = PhotosRow.street == any_(bindparam(None, list(streets), ARRAY(BigInteger)))
    neighbours, stored_neighbours = _load_listings(session, in_streets & ~touched)
    if stored_neighbours:
        stored |= stored_neighbours
        by_id = {listing.id: listing for listing in (*listings, *neighbours)}
        in_order = select(HomeRow.id).where(is_among(HomeRow.id, by_id)).order_by(*OLDEST_FIRST)
        listings = [by_id[home_id] for home_id in session.scalars(in_order)]

    matches: dict[str, StoredMatch] = dict.fromkeys(stored, (None, None, None))
    matches |= {listing.id: (listing.street, None, None) for listing in listings}
    for home_id, original_id, shared in find_copies(listings, _ruled_apart(session)):
        street, group = matches[home_id][0], _stable_hash(original_id)
        matches[home_id], matches[original_id] = (street, group, shared), (street, group, None)
    if changed := [(home_id, *match) for home_id, match in matches.items() if match != stored[home_id]]:
        columns = map(list, zip(*changed, strict=True))
        parameters: dict[str, Any] = dict(zip(("ids", "streets", "groups", "shared"), columns, strict=True))
        session.execute(text(UPDATE), parameters | {"revision": write.revision})


def _load_listings(
    session: Session, chosen: ColumnElement[bool]
) -> tuple[list[Listing], dict[str, StoredMatch]]:
    """Load the chosen homes that have photos and an address, oldest first, and each home's stored match."""
    home, photos = HomeRow, PhotosRow
    columns = home.id, home.market_id, home.address, photos.hashes, home.bedrooms, home.gender
    query = select(*columns, photos.street, photos.repost_group, photos.shared).join_from(photos, home)
    listings, stored = [], {}
    for rows in fetch_in_batches(session, query.where(chosen).order_by(*OLDEST_FIRST)):
        for home_id, market_id, raw_address, hashes, bedrooms, gender, street, group, shared in rows:
            stored[home_id] = street, group, shared
            if (address := normalize_address(raw_address or "")).street:
                street = _stable_hash(f"{market_id} {address.street}")
                listings.append(Listing(home_id, street, address, hashes, bedrooms, gender))
    return listings, stored


def _ruled_apart(session: Session) -> dict[str, set[str]]:
    apart: defaultdict[str, set[str]] = defaultdict(set)
    for home_id, other_id in session.execute(select(OverruleRow.home_id, OverruleRow.other_id)):
        apart[home_id].add(other_id)
        apart[other_id].add(home_id)
    return apart


def _stable_hash(name: str) -> int:
    """Hash a text alike in every process, to 53 bits, which a column of floats holds exactly."""
    return int.from_bytes(blake2b(name.encode(), digest_size=7).digest()) >> 3
