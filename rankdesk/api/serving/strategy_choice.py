"""Which version of which strategy a guest gets. A draft is one only as an experiment's arm."""

from datetime import datetime

from rankdesk.api.serving.requests import GuestRequest
from rankdesk.core.errors import FieldError, RankdeskError
from rankdesk.store.catalog.experiments import Arm
from rankdesk.store.catalog.strategy_registry import Library
from rankdesk.store.catalog.versions import Version


def arm_for(request: GuestRequest, library: Library, market_id: int) -> Arm | None:
    """A guest who picks their own order stays in their arm, since the arm may be why they did."""
    experiment = library.running.get(market_id)
    return experiment.arm_of(request.visitor_id) if experiment and request.visitor_id else None


def version_for(
    request: GuestRequest, library: Library, live: Version, now: datetime, arm: Arm | None
) -> Version:
    """The guest's own sort, else the strategy that the site names, else their arm's, else the live one."""
    if not (request.sort or request.strategy):
        return arm.version if arm and arm.version else live
    public = public_part(library, now)
    try:
        named = public.find(request.strategy) if request.strategy else live
    except RankdeskError as error:
        raise FieldError("strategy", f"Only built-in and published versions are served. {error}") from None
    return public.find(request.sort) if request.sort else named


def public_part(library: Library, now: datetime) -> Library:
    """The built-in versions, and those that have been live somewhere, even if no longer."""
    published = {
        one.version.id
        for one in library.publications
        if one.version and one.live_from <= (min(now, one.withdrawal.at) if one.withdrawal else now)
    }
    return Library(tuple(one for one in library.versions if one.is_built_in or one.id in published))
