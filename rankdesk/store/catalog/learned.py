"""Storing, loading and validating trained ranking models and homes' engagement counts."""

from collections.abc import Collection, Iterable

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from models import EngagementRow, ModelRow, VersionRow
from rankdesk.core.errors import RankdeskError
from strategies.features.model_features import feature_named
from strategies.index.ids import encode_ids
from strategies.index.learned.model import Engagement, Learned, Model, normalize_inputs
from strategies.index.learned.runtime import lightgbm_problem
from strategies.index.learned.trees import are_valid_trees
from strategies.signals.learned import LearnedSignal
from strategies.strategy import Strategy

COUNTS = np.dtype("<f8")


def model_keys(strategy: Strategy) -> list[str]:
    """List the keys of the models that a strategy's learned signals use, without duplicates."""
    return list(
        dict.fromkeys(signal.model for signal in strategy.signals if isinstance(signal, LearnedSignal))
    )


def learned_since(session: Session, old: Learned, since: int) -> Learned:
    """Load the models and engagement as of now, reusing what `old` holds from revision `since`."""
    keys = session.scalars(select(ModelRow.key).order_by(ModelRow.change_id)).all()
    models = {**old.models, **load_models(session, set(keys) - old.models.keys())}
    engagement = {
        row.market_id: Engagement(encode_ids(row.home_ids), np.frombuffer(row.counts, COUNTS).reshape(-1, 4))
        for row in session.scalars(select(EngagementRow).where(EngagementRow.revision > since))
    }
    return Learned({key: models[key] for key in keys}, {**old.engagement, **engagement})


def load_models(session: Session, keys: Collection[str]) -> dict[str, Model]:
    rows = session.scalars(select(ModelRow).where(ModelRow.key.in_(keys))) if keys else ()
    return {row.key: Model(trees=row.trees, **row.about) for row in rows}


def store_model(session: Session, revision: int, model: Model) -> None:
    about = model.model_dump(mode="json", exclude={"trees"})
    row = insert(ModelRow).values(key=model.key, trees=model.trees, about=about, change_id=revision)
    session.execute(row.on_conflict_do_nothing())


def require_models(session: Session, strategy: Strategy) -> None:
    """Refuse a strategy that names a model which is not stored."""
    for key in model_keys(strategy):
        if not key:
            raise RankdeskError("Choose a model for “Learned from bookings”, or train one under Learning.")
        if not session.scalar(select(ModelRow.key).filter_by(key=key)):
            raise RankdeskError(
                f"The strategy uses the model “{key}”, which is not in this database. Choose another, "
                "or import a strategy file that carries it."
            )


def require_lightgbm() -> None:
    """Raise, with the cause, if LightGBM cannot be loaded on this machine."""
    if problem := lightgbm_problem():
        raise RankdeskError(problem)


def validate_imported_models(strategy: Strategy, models: Iterable[Model]) -> None:
    """Refuse the models in a strategy file that are altered, damaged or use unknown features.

    A model's key is a hash of its content, so one that the strategy names is as it was trained.
    """
    for model in models:
        if model.key not in model_keys(strategy):
            raise RankdeskError(
                "A model in the file has been altered, or is not the strategy's. Export again."
            )
        for model_input in model.inputs:
            try:
                feature_named(model_input.feature)
            except KeyError:
                raise RankdeskError(
                    f"The model in the file reads “{model_input.feature[:60]}”, "
                    "which this Rankdesk does not know. If a newer Rankdesk wrote it, upgrade this one."
                ) from None
        if not _can_be_run(model):
            raise RankdeskError("A model in the file is damaged, and cannot be run. Export again.")


def _can_be_run(model: Model) -> bool:
    """Check the trees and make a trial prediction, so that no guest's search is the first to fail."""
    require_lightgbm()
    from lightgbm.basic import LightGBMError

    if not are_valid_trees(model.trees, len(model.inputs) + 1):
        return False
    try:
        model.predict(normalize_inputs(model.inputs, np.zeros((1, len(model.inputs)))))
    except (LightGBMError, ValueError):
        return False
    return True


def drop_unused_models(session: Session) -> None:
    """Delete the models that no version uses. Call it in a write, so that none is being saved meanwhile."""
    signal_with_model = func.jsonb_build_array(func.jsonb_build_object("model", ModelRow.key))
    is_used = select(VersionRow.id).where(VersionRow.settings["signals"].contains(signal_with_model)).exists()
    session.execute(delete(ModelRow).where(~is_used))


def store_engagement(session: Session, revision: int, market_id: int, engagement: Engagement) -> None:
    home_ids, counts = list(engagement.home_ids), engagement.counts.astype(COUNTS).tobytes()
    session.execute(delete(EngagementRow).filter_by(market_id=market_id))
    session.add(EngagementRow(market_id=market_id, revision=revision, home_ids=home_ids, counts=counts))
