"""Chooses the strategy version that a guest gets. A draft is served only as an experiment's arm."""

from datetime import datetime

from rankdesk.api.serving.requests import GuestRequest
from rankdesk.core.errors import FieldError, RankdeskError
from rankdesk.store.catalog.experiments import Arm
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version


def arm_for(request: GuestRequest, registry: StrategyRegistry, market_id: int) -> Arm | None:
    """Return a visitor's arm in the market's running experiment, if they are in one.

    A guest who picks their own sort stays in their arm, since the arm may be why they did.
    """
    experiment = registry.running_experiments.get(market_id)
    return experiment.arm_of(request.visitor_id) if experiment and request.visitor_id else None


def version_for(
    request: GuestRequest, registry: StrategyRegistry, live: Version, now: datetime, arm: Arm | None
) -> Version:
    """Choose the guest's sort, else the strategy that the site names, else their arm's, else the live one."""
    if not (request.sort or request.strategy):
        return arm.version if arm and arm.version else live
    public = public_registry(registry, now)
    try:
        named = public.find(request.strategy) if request.strategy else live
    except RankdeskError as error:
        raise FieldError("strategy", f"Only built-in and published versions are served. {error}") from None
    return public.find(request.sort) if request.sort else named


def public_registry(registry: StrategyRegistry, now: datetime) -> StrategyRegistry:
    """Return a registry of the built-in versions and of those that are or have been live somewhere."""
    published = {
        publication.version.id
        for publication in registry.publications
        if publication.version
        and publication.live_from <= (min(now, publication.withdrawal.at) if publication.withdrawal else now)
    }
    return StrategyRegistry(
        tuple(version for version in registry.versions if version.is_built_in or version.id in published)
    )
