"""The table of forecasts' plans and results."""

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from models.tasks import PlanRow


class ForecastRow(PlanRow):
    """A forecast, or a search for a better strategy."""

    __tablename__ = "forecasts"

    revision: Mapped[int] = mapped_column(BigInteger)
