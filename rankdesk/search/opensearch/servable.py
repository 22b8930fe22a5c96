"""Checks whether OpenSearch can run a strategy, and names the signals and page rules that it cannot."""

from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.search.opensearch.documents import NUMBERS, TEXTS
from rankdesk.search.opensearch.scripts import unsupported_signals
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from strategies.base.phrases import join_with_and
from strategies.rules.base import BaseRule, OpenSearchNeeds

# An advisory lock that every API worker on OpenSearch holds, shared, so that other machines can tell.
SERVING_LOCK = int.from_bytes(b"osserve")


def needs_of(rule: BaseRule) -> OpenSearchNeeds | None:
    """Return what a rule needs from OpenSearch, or None if it cannot run on OpenSearch's hits."""
    if "opensearch_needs" not in vars(type(rule)):  # a subclass may need more than its parent
        return None
    return rule.opensearch_needs if all(name in NUMBERS or name in TEXTS for name in rule.reads) else None


def why_unservable(version: Version) -> str | None:
    """Say which parts of a version OpenSearch cannot run, or return None if it can run all."""
    strategy = version.strategy
    parts = [f"the signal “{label}”" for label in unsupported_signals(strategy)]
    parts += [f"the page rule “{rule.label}”" for rule in strategy.rules if not needs_of(rule)]
    return f"OpenSearch cannot run {join_with_and(parts)} of {version.label}." if parts else None


def require_compilable(version: Version) -> None:
    """Refuse a version that OpenSearch cannot run."""
    if cause := why_unservable(version):
        raise RankdeskError(cause)


def require_servable(session: Session, settings: Settings, *versions: Version | None) -> None:
    """Refuse to give guests a version that OpenSearch cannot run, if any API worker answers from there."""
    for cause in filter(None, map(why_unservable, filter(None, versions))):
        is_unheld = func.pg_try_advisory_xact_lock(SERVING_LOCK)
        if settings.search_backend == "opensearch" or not session.scalar(select(is_unheld)):
            raise RankdeskError(f"{cause} The API answers from OpenSearch, so guests cannot be given it.")


def refusals_in_use(registry: StrategyRegistry, market_ids: list[int], now: datetime) -> list[str]:
    """List why OpenSearch cannot run the versions that are live, scheduled or in a running experiment."""
    versions = [
        *(registry.live(market_id, now) for market_id in market_ids),
        *(plan.version for plan in registry.scheduled(now)),
        *(arm.version for experiment in registry.running_experiments.values() for arm in experiment.arms),
    ]
    return list(
        filter(None, map(why_unservable, {version.id: version for version in versions if version}.values()))
    )
