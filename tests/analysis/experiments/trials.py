"""Experiments with made-up searches and bookings."""

from datetime import UTC, datetime, timedelta

from rankdesk.analysis.experiments.managing import create_experiment
from rankdesk.analysis.experiments.plans import build_plan
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.bulk import copy_rows
from tests.tracking.events.guests import rows

NAME = "Trial"
BEGAN = datetime.now(UTC) - timedelta(10)


def plan(name=NAME, arms=("onion", "distance"), **more):
    arms = [{"strategy": arm} if isinstance(arm, str) else arm for arm in arms]
    return build_plan(**{"name": name, "market": "Nashville", "arms": arms, "enrolment": 100} | more)


def start(desk, name=NAME, **more):
    create_experiment(desk, SYSTEM, plan(name, **more), start=True)
    return next(one for one in desk.snapshot().registry.experiments if one.name == name)


def start_earlier(desk, **more):
    """One that has run since `BEGAN`."""
    enrolment, at = start(desk, **more).enrolment, BEGAN.isoformat()
    rows(desk, f"UPDATE experiments SET started_at = '{at}', ramps = jsonb_build_object('{at}', {enrolment})")


def day(number):
    return BEGAN + timedelta(number)


def log(desk, searches, experiment=NAME, market="Nashville"):
    """Each search is its id, visitor, arm and day."""
    market_id = desk.snapshot().market(market).id
    columns = ("id", "visitor_id", "arm", "searched_at", "experiment", "market_id", "source")
    made = [(*one[:3], day(one[3]), experiment, market_id, "search") for one in searches]
    with desk.unaudited_transaction() as session:
        copy_rows(session, "searches", columns, made)


def crowd(desk, arm, visitors, bookers, homes=("old",), revenue=100, **where):
    """Visitors who come evenly over ten days and search once. The first of them book `homes` in turn."""
    ids = [f"{where.get('experiment')}-{arm}-{number}" for number in range(visitors)]
    log(desk, [(one, one, arm, 9.99 * number / visitors) for number, one in enumerate(ids)], **where)
    columns = (
        "id",
        "booking_id",
        "search_id",
        "home_id",
        "revenue",
        "occurred_at",
        "type",
        "source",
        "sent_by",
    )
    bookings = [
        (one, one, one, homes[number % len(homes)], revenue, day(9.99), "booking", "sent", "test")
        for number, one in enumerate(ids[:bookers])
    ]
    with desk.unaudited_transaction() as session:
        copy_rows(session, "events", columns, bookings)
