"""The table of homes, with a column for each declared field."""

from datetime import date
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    false,
    true,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import Mapped

from models.base import Base
from strategies.base.fields import FIELDS, HomeField, Kind

HomeId = Text(collation="C")
COLUMN_TYPES: dict[Kind, Any] = {
    "text": Text,
    "number": Double,
    "whole": Integer,
    "money": Double,
    "date": Date,
    "flag": Boolean,
    "tags": ARRAY(Text),
}


def _column(field: HomeField) -> Column[Any]:
    default = (true() if field.default else false()) if field.kind == "flag" else None
    return Column(field.name, COLUMN_TYPES[field.kind], nullable=field.is_nullable, server_default=default)


class HomeRow(Base):
    """A home. Null means unknown; `area` holds an area's code."""

    __tablename__ = "homes"
    __table__ = Table(
        __tablename__,
        Base.metadata,
        Column("id", HomeId, primary_key=True),
        Column(
            "market_id", BigInteger, ForeignKey("markets.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        Column("revision", BigInteger, nullable=False, index=True),  # as `models.base.Revision`
        *(_column(field) for name, field in FIELDS.items() if name != "id"),
        Column("attributes", JSONB(none_as_null=True)),
        # The change that added it. Null stands for a file that can no longer be undone, or for the demo.
        Column("added_in", BigInteger),
        # Inactive only because a whole file lacked it, so that the next one to list it brings it back.
        Column("is_delisted", Boolean, nullable=False, server_default=false()),
    )

    if TYPE_CHECKING:  # mypy cannot see into the table, so it is told of the columns that code names
        id: Mapped[str]
        market_id: Mapped[int]
        revision: Mapped[int]
        name: Mapped[str | None]
        area: Mapped[str | None]
        latitude: Mapped[float]
        longitude: Mapped[float]
        bedrooms: Mapped[int | None]
        price: Mapped[float | None]
        reviews: Mapped[int | None]
        owner_id: Mapped[str | None]
        address: Mapped[str | None]
        min_nights: Mapped[int | None]
        max_nights: Mapped[int | None]
        listed_on: Mapped[date | None]
        active: Mapped[bool]
        gender: Mapped[str | None]
        attributes: Mapped[dict[str, Any] | None]
        added_in: Mapped[int | None]
