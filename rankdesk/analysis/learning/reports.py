"""What is asked of a training or a replay, and what it found. Both are stored as JSON."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict

from rankdesk.store.catalog.versions import Version


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Plan(Frozen):
    """A training saves its model as `save_as`, in a copy of `strategy` if given. A replay judges `strategy`.

    `propensity` goes by the attention that shuffled searches show. `without` names features to leave out.
    """

    save_as: str | None = None
    strategy: str | None = None
    propensity: bool = False
    without: tuple[str, ...] = ()

    @property
    def noun(self) -> str:
        return "replay" if self.save_as is None else "training"


class Score(Frozen):
    """NDCG@10 of the bookings: as they were logged, and with each weighed up for its position.

    `version_id` is None for the logged order, and in reports that were stored with only a `reference`.
    """

    label: str
    reference: str | None = None
    version_id: int | None = None
    ndcg: float
    corrected_ndcg: float

    def of(self, version: Version) -> "Score":
        """The same figures, named as this version's."""
        names = {"label": version.label, "reference": version.reference, "version_id": version.id}
        return self.model_copy(update=names)


class Place(Frozen):
    """Each figure is a share of the top position's. `shuffled` is on the scale of `attention`."""

    position: int
    bookings: float | None
    attention: float
    shuffled: float | None


class Leaning(Frozen):
    """`share` is of all that a model's features do to the order.

    `is_old_order` says that the logged pages were sorted by it, in the way that the model favours.
    """

    feature: str
    label: str
    share: float
    favours: Literal["more", "less", "mixed"]
    is_old_order: bool


class Training(Frozen):
    """`gains` is as in `fitting.Fit`. `stand_ins` are attributes that were taken for ids."""

    model: str
    searches: int
    booked_searches: int
    first_day: date
    last_day: date
    shape: str
    gains: dict[str, float]
    stand_ins: tuple[str, ...]
    earliest_known: int


class Report(Frozen):
    """`margin` is half the 95% interval of the difference in `corrected_ndcg` between `strategy` and `live`.

    `earliest_known` counts the searches that are older than what is stored of their homes.
    """

    market: str
    is_simulated: bool
    searches: int
    first_day: date
    last_day: date
    last_search: str
    earliest_known: int
    strategy: Score
    live: Score
    logged: Score
    margin: float
    propensity: bool
    attention: tuple[Place, ...]
    leanings: tuple[Leaning, ...]
    training: Training | None = None

    def about(self, version: Version) -> "Report":
        """With the strategy that was judged named as this version."""
        return self.model_copy(update={"strategy": self.strategy.of(version)})
