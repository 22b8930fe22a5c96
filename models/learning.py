"""The tables of learning to rank: trained models, engagement counts and training runs."""

from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, ChangeId
from models.tasks import PlanRow


class ModelRow(Base):
    """A stored `Model`: LightGBM's text in `trees`, and its other fields in `about`. Never rewritten."""

    __tablename__ = "learned_models"

    key: Mapped[str] = mapped_column(primary_key=True)
    trees: Mapped[str]
    about: Mapped[dict[str, Any]]
    change_id: Mapped[ChangeId]


class EngagementRow(Base):
    """A market's latest `Engagement`. `counts` holds its table as little-endian doubles."""

    __tablename__ = "engagement"

    market_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("markets.id", ondelete="CASCADE"), primary_key=True
    )
    revision: Mapped[int] = mapped_column(BigInteger)
    home_ids: Mapped[list[str]] = mapped_column(ARRAY(Text))
    counts: Mapped[bytes]


class LearningRunRow(PlanRow):
    """A training, or a replay of logged searches under a strategy."""

    __tablename__ = "learning_runs"
