"""List a market's re-posts for staff, and let them overrule a match or withdraw such a ruling."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby
from typing import Any

from sqlalchemy import delete, func, insert, select
from sqlalchemy.dialects.postgresql import aggregate_order_by
from sqlalchemy.orm import Session

from models import ChangeRow, HomeRow, OverruleRow, PhotosRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.edits import change_since, conflict_error
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.inventory.reposts.storage import OLDEST_FIRST, rematch
from rankdesk.store.desk import Desk
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.text import fold


@dataclass(frozen=True)
class MatchedListing:
    """One listing of a home. `matching_photos` counts those shared with the oldest, for which it is None."""

    id: str
    name: str | None
    address: str
    owner_id: str | None
    price: float | None
    listed_on: date | None
    reviews: int | None
    active: bool
    photos: int
    matching_photos: int | None

    @property
    def text(self) -> str:
        return fold("\n".join(filter(None, [self.id, self.name, self.owner_id, self.address])))


@dataclass(frozen=True)
class Match:
    """The listings of one home: the active ones, oldest first, and then the others."""

    homes: tuple[MatchedListing, ...]

    def homes_with(self, folded: str) -> list[MatchedListing]:
        """Return the listings whose id, name, owner or address contains some folded text."""
        return [home for home in self.homes if folded in home.text]

    @property
    def why_first_stays(self) -> str:
        """The reason why the first listing is the one that stays in the results."""
        first, second = self.homes[:2]
        if not second.active:
            return "it is the only active copy" if first.active else "it is the oldest, but none is active"
        if first.listed_on != second.listed_on:
            return "it was listed first" if second.listed_on else "only its listing date is known"
        tie = "they were listed on the same day" if first.listed_on else "no listing date is known"
        return (
            f"{tie}, and {'its id comes first' if first.reviews == second.reviews else 'it has most reviews'}"
        )


@dataclass(frozen=True)
class Ruling:
    """Staff's ruling that a home is no copy of some others. Its `id` is that of the change that made it."""

    id: int
    home_id: str
    other_ids: Sequence[str]
    actor: str
    at: datetime
    reason: str | None


@dataclass(frozen=True)
class Reposts:
    """A market's matches and overruled ones, the latest first.

    `compared` counts the homes that have both photos and an address.
    """

    compared: int
    matches: list[Match]
    overruled: list[Ruling]

    @property
    def summary(self) -> str:
        if not self.compared:
            return "No home has both photos and an address, so none can be matched"
        among = f"among {count_noun(self.compared, 'listing')} with photos and an address"
        if copies := sum(len(match.homes) - 1 for match in self.matches):
            return f"{count_noun(copies, 're-post')} of {count_noun(len(self.matches), 'home')}, {among}"
        return f"No re-posts {among}"


def reposts_in(desk: Desk, actor: Actor, market: Market) -> Reposts:
    actor.require(Right.SEE_INSIDE)
    home, photos = HomeRow, PhotosRow
    details: list[Any] = [home.id, home.name, home.address, home.owner_id, home.price, home.listed_on]
    details += [home.reviews, home.active, func.cardinality(photos.hashes), photos.shared]
    in_market = (
        select(photos.repost_group, *details).join_from(photos, home).where(home.market_id == market.id)
    )
    latest = func.max(home.listed_on).over(partition_by=photos.repost_group).desc().nulls_last()
    order = latest, photos.repost_group, home.active.desc(), *OLDEST_FIRST
    with desk.read() as session:
        rows = session.execute(in_market.where(photos.repost_group.is_not(None)).order_by(*order))
        groups = groupby(rows, lambda row: row.repost_group)
        matches = [Match(tuple(MatchedListing(*row[1:]) for row in group)) for _, group in groups]
        compared = session.execute(in_market.with_only_columns(func.count(photos.street))).scalar_one()
        return Reposts(compared, matches, _rulings_in(session, market))


def _rulings_in(session: Session, market: Market) -> list[Ruling]:
    row, change = OverruleRow, ChangeRow
    others = func.array_agg(aggregate_order_by(row.other_id, row.other_id))
    query = (
        select(change.id, row.home_id, others, change.actor, change.at, change.reason)
        .join_from(row, change)
        .join(HomeRow, HomeRow.id == row.home_id)
        .where(HomeRow.market_id == market.id)
        .group_by(row.home_id, change.id)
        .order_by(change.id.desc())
    )
    return [Ruling(*values) for values in session.execute(query)]


def overrule(
    desk: Desk, actor: Actor, home_id: str, reason: str, *, seen: Collection[str] | None = None
) -> str:
    """Rule that a home is no copy of the others in its match, and return a sentence saying so.

    The ruling holds whatever photos or addresses follow. `seen` has the homes that the person saw in the
    match: the call is refused if the match has since gained another.
    """
    with desk.write(actor, "repost", reason=reason) as write:
        session = write.session
        _require_home(session, home_id)
        if not write.change.reason:
            raise RankdeskError("Give a reason: it is kept with your name.")
        group = select(PhotosRow.repost_group).filter_by(home_id=home_id).scalar_subquery()
        in_group = select(PhotosRow.home_id).where(PhotosRow.repost_group == group)
        others = sorted(set(session.scalars(in_group)) - {home_id})
        if seen is not None:
            _require_same_match(session, home_id, others, seen)
        if not others:
            raise RankdeskError(f"Home {home_id} is not matched with any other.")
        rows = [{"home_id": home_id, "other_id": other, "change_id": write.revision} for other in others]
        session.execute(insert(OverruleRow), rows)
        rematch(write, [home_id])
        write.change.summary = f"Ruled that home {home_id} is no copy of {_describe_homes(others)}"
        return f"{write.change.summary}."


def withdraw_ruling(
    desk: Desk, actor: Actor, home_id: str, reason: str = "", *, ruling_id: int | None = None
) -> str:
    """Withdraw the rulings on a home so that it can match again, and return a sentence saying so.

    Either side of an overruled match can be named. With `ruling_id`, only that ruling is withdrawn.
    """
    with desk.write(actor, "repost", reason=reason) as write:
        session, row = write.session, OverruleRow
        _require_home(session, home_id)
        is_subject = session.scalars(select(row).filter_by(home_id=home_id)).first()
        chosen = row.home_id == home_id if is_subject else row.other_id == home_id
        if ruling_id is not None:
            chosen &= row.change_id == ruling_id
        deleted = session.execute(
            delete(row).where(chosen).returning(row.home_id, row.other_id, row.change_id)
        ).all()
        if not deleted:
            if earlier := change_since(session, ruling_id, "repost", {"took_back": [ruling_id]}):
                raise conflict_error(earlier)
            raise RankdeskError(f"No match of home {home_id} has been overruled.")
        rematch(write, [home_id])
        others = sorted({side for pair in deleted for side in (pair.home_id, pair.other_id)} - {home_id})
        write.change.details = {"took_back": sorted({pair.change_id for pair in deleted})}
        write.change.summary = (
            f"Took back the ruling that home {home_id} is no copy of {_describe_homes(others)}"
        )
        return f"{write.change.summary}."


def _require_same_match(session: Session, home_id: str, others: list[str], seen: Collection[str]) -> None:
    if gained := [other for other in others if other not in seen]:
        raise ConflictError(
            f"Nothing was changed, because the match has since gained {_describe_homes(gained)}."
        )
    if not others:
        between = OverruleRow.home_id.in_(seen), OverruleRow.other_id.in_(seen)
        involves_home = (OverruleRow.home_id == home_id) | (OverruleRow.other_id == home_id)
        rulings = select(ChangeRow).join(OverruleRow).where(involves_home, *between)
        if earlier := session.scalar(rulings.order_by(ChangeRow.id.desc()).limit(1)):
            raise conflict_error(earlier)


def _require_home(session: Session, home_id: str) -> None:
    if session.get(HomeRow, home_id) is None:
        raise RankdeskError(f"There is no home with the id “{home_id}”.")


def _describe_homes(home_ids: list[str]) -> str:
    return join_with_and(home_ids) if len(home_ids) <= 3 else count_noun(len(home_ids), "other home")
