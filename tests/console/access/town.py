"""A market in which every name is HTML, Markdown and a formula at once, and staff have secrets."""

from datetime import UTC, datetime, timedelta

from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.analysis.experiments.complaints import record_complaint
from rankdesk.analysis.experiments.managing import create_experiment
from rankdesk.analysis.rank_reports.requests import close_request, create_look_request
from rankdesk.core.actors import SYSTEM, Actor, Role
from rankdesk.inventory.reposts.matches import overrule
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import copy_strategy
from strategies.index.priorities import Priority
from tests.analysis.experiments.trials import crowd, plan
from tests.analysis.forecast.stored_runs import store_forecast
from tests.analysis.learning.stored_runs import report_on, store_run
from tests.inventory.reposts.photos import add_photos
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import log_search, send

# Wherever this is read as markup, a "zq" ends up apart from the rest.
MARKUP = "<img src=zq><b>zq</b>**zq**[zq](zq):red[zq]$zq$`zq`"
MARKET, AREA, OWNER, STRATEGY, DRAFT, PERSON = (
    f"={word}{MARKUP}" for word in ("Town", "Area", "Owner", "Live", "Unsaid", "Person")
)
OWN, OTHER, HIDDEN = "own", "other", "hidden"
SEARCH = f"=Search{MARKUP}"
EXPERIMENTS = [f"=Unsaid{word}{MARKUP}" for word in ("Running", "Draft", "")]
REVENUE = 7_654_321
SECRETS = ("Unsaid", "7654321", "7,654,321")


def marked(word):
    return f"={word}{MARKUP}"


def build_town(desk):
    today = datetime.now(UTC).date()
    staff = Actor(marked("Rita"), Role.ADMIN)

    def one(home_id, miles, **fields):
        usual = {"name": marked("Home"), "area": AREA, "home_type": marked("Type"), "tags": [marked("Tag")]}
        usual |= {"capacity": 4, "bedrooms": 2, "price": 100, "rating": 4.5, "reviews": 20}
        usual |= {"owner_id": marked("Unsaid"), "address": marked("Unsaid"), "revenue": REVENUE}
        return home(home_id, miles, 40 * miles, last_night=today + timedelta(200), **usual | fields)

    own = {"owner_id": OWNER, "address": None, "revenue": 1000}
    homes = [one(OWN, 1, **own), one(marked("Id"), 1.2, **own, price=None), one(OTHER, 0.8)]
    homes += [
        one(HIDDEN, 0.9, active=False, name=marked("Unsaid")),
        one("new", 2, reviews=0, listed_on=today),
    ]
    add_homes(desk, homes + [one(f"h{number}", 1 + number / 50) for number in range(56)], MARKET)
    add_photos(desk, {home_id: [1] for home_id in ("h53", "h54", "h55")})
    overrule(desk, staff, "h55", marked("Unsaid"))
    set_priorities(desk, 97, 3, staff)
    coming = Priority(80, today + timedelta(300), today + timedelta(310))
    save_priorities(desk, staff, [Edit(OWN, coming)], marked("Unsaid"))

    for name in (DRAFT, STRATEGY):
        copy_strategy(desk, staff, "priority", name)
    publish(desk, staff, STRATEGY, MARKET, reason=marked("Unsaid"))
    publish(desk, staff, DRAFT, at=datetime.now(UTC) + timedelta(400), reason=marked("Unsaid"))
    close_request(desk, staff, create_look_request(desk, staff, OWN, marked("Unsaid")), marked("Unsaid"))
    create_look_request(desk, staff, OWN, marked("Unsaid"))
    run_job_here(desk, staff, "snapshots", day=today - timedelta(3))
    market = desk.snapshot().market(MARKET)
    for kind in ("forecast", "frontier"):
        store_forecast(desk, market, "finished", kind, rival=DRAFT, asked_by=staff.name)
    store_run(desk, market, report_on(DRAFT, marked("Unsaid")), staff.name)
    for name in EXPERIMENTS[:2]:
        create_experiment(
            desk, staff, plan(name, (STRATEGY, DRAFT), market=MARKET, enrolment=20), start="Running" in name
        )
    for arm, bookers in (("A", 20), ("B", 90)):
        crowd(desk, arm, 100, bookers, [OTHER], experiment=EXPERIMENTS[0], market=MARKET)
    record_complaint(desk, staff, OWN, marked("Unsaid"))
    asked = {"market": MARKET, "place": AREA, "tags": [marked("Tag")], "home_type": marked("Type")}
    names = {name: marked("Unsaid") for name in ("visitor_id", "experiment", "arm")}
    log_search(desk, SEARCH, asked, size=60, **names)
    for home_id in (OWN, marked("Stranger")):
        send(desk, home_id, home_id=home_id, search_id=SEARCH)
    save_priorities(desk, staff, [Edit("h1", Priority(49))], marked("Unsaid"))


def set_priorities(desk, own, other, actor=SYSTEM):
    edits = [Edit(OWN, Priority(own)), Edit(OTHER, Priority(other))]
    save_priorities(desk, actor, edits, marked("Unsaid"))
