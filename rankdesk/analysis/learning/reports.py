"""The plan and the report of a training or a replay. Both are stored, and printed, as JSON.

The JSON keys must never change. A field whose name differs from its key has that key as its alias.
"""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from rankdesk.store.catalog.versions import Version


class StoredModel(BaseModel):
    """The base of the stored models: immutable, and refusing unknown fields."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, validate_by_name=True, serialize_by_alias=True
    )


class Plan(StoredModel):
    """What to train or replay.

    A training saves its model as `save_as`, in a copy of `strategy` if given. A replay evaluates `strategy`.
    `propensity` uses the position bias measured in shuffled searches. `without` names features to leave out.
    """

    save_as: str | None = None
    strategy: str | None = None
    propensity: bool = False
    without: tuple[str, ...] = ()

    @property
    def noun(self) -> str:
        return "replay" if self.save_as is None else "training"


class Score(StoredModel):
    """One order's NDCG@10 of the bookings: plain, and corrected by inverse propensity weighting.

    `version_id` is None for the logged order, and in reports that were stored with only a `reference`.
    """

    label: str
    reference: str | None = None
    version_id: int | None = None
    ndcg: float
    corrected_ndcg: float

    def for_version(self, version: Version) -> "Score":
        """Return the same figures, labelled as this version's."""
        names = {"label": version.label, "reference": version.reference, "version_id": version.id}
        return self.model_copy(update=names)


class PositionStats(StoredModel):
    """One position's booking rate and estimated position bias, relative to the top's.

    `shuffled` is the engagement observed there in shuffled searches, on the scale of `position_bias`.
    """

    position: int
    bookings: float | None
    position_bias: Annotated[float, Field(alias="attention")]
    shuffled: float | None


class FeatureImportance(StoredModel):
    """One feature's importance: its `share` of all that the model's features do to the order.

    `is_old_order` says that the logged pages were sorted by it, in the way that the model favours.
    """

    feature: str
    label: str
    share: float
    favours: Literal["more", "less", "mixed"]
    is_old_order: bool


class Training(StoredModel):
    """What a model was trained on, and the shape selected.

    `gains` is as in `fitting.Fit`. `identifiers` are attributes left out for only telling homes apart.
    """

    model: str
    searches: int
    booked_searches: int
    first_day: date
    last_day: date
    shape: str
    gains: dict[str, float]
    identifiers: Annotated[tuple[str, ...], Field(alias="stand_ins")]
    earliest_known: int


class Report(StoredModel):
    """The offline evaluation of a strategy against the live one and the logged order.

    `margin` is half the 95% interval of the difference in `corrected_ndcg` between `strategy` and `live`.
    `earliest_known` counts the searches that are older than what is stored of their homes.
    `feature_importance` is that of the strategy's first model.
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
    positions: Annotated[tuple[PositionStats, ...], Field(alias="attention")]
    feature_importance: Annotated[tuple[FeatureImportance, ...], Field(alias="leanings")]
    training: Training | None = None

    def for_version(self, version: Version) -> "Report":
        """Return the report with the evaluated strategy labelled as this version."""
        return self.model_copy(update={"strategy": self.strategy.for_version(version)})
