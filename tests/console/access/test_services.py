"""Every role against every service that takes an actor. A new one fails here until it has a line."""

import ast
import io
import json
from datetime import UTC, date, datetime, timedelta
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path

import pytest

import rankdesk
from rankdesk.admin.accounts import passwords
from rankdesk.admin.backups.saving import back_up
from rankdesk.admin.keys import create_key
from rankdesk.analysis.comparison.comparing import compare
from rankdesk.analysis.experiments.managing import create_experiment, stop_experiment
from rankdesk.analysis.experiments.plans import build_imported_plan
from rankdesk.analysis.forecast import runs
from rankdesk.analysis.forecast.plans import build_plan
from rankdesk.analysis.forecast.task import FORECASTING
from rankdesk.analysis.rank_reports.links import active_links, make_link
from rankdesk.analysis.rank_reports.requests import create_look_request
from rankdesk.core.actors import SYSTEM, Actor, Role
from rankdesk.core.errors import AccessError, RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.ingest.updates.availability import NightsUpdate
from rankdesk.ingest.updates.homes import HomeUpdate
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.reposts.matches import overrule
from rankdesk.merchandising.history import list_changes
from rankdesk.merchandising.priorities.batches import PriorityUpdate
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.priorities.timeline import priorities_of
from rankdesk.merchandising.publishing.files import export_text, plan_import, read_file
from rankdesk.merchandising.publishing.live_status import live_status_of
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import copy_strategy
from rankdesk.store.startup import open_desk
from rankdesk.store.tasks.attached import run_attached
from rankdesk.tracking.events.event import Event
from strategies.index.priorities import Priority
from tests.analysis.experiments import trials
from tests.analysis.forecast.stored_runs import store_forecast
from tests.analysis.learning.stored_runs import REPLAY, finish_task_run, store_run
from tests.console.access.roles import ADMINS, EVERYONE, MANAGERS, STAFF, SUPPORTERS
from tests.inventory.reposts.photos import add_copy, photo_folder
from tests.strategies.builders import home
from tests.support.people import PASSWORD, QUICK_HASHER, add_person
from tests.support.stock import add_homes, query_of
from tests.tracking.events.guests import log_search

FRONTS = ("api", "cli", "console")
# These are reached through the services below.
PLUMBING = {
    "analysis.forecast.runs.may_cancel",
    "store.desk.begin_change",
    "store.desk.nested_change",
    "ingest.pipeline.import_table",
    "ingest.pipeline.run_import",
}
TODAY, LATER = datetime.now(UTC).date(), date(2099, 1, 1)
NASHVILLE, PAIR = "Nashville", ["onion", "reviews"]


class Named(dict):
    """Arguments that are given by keyword."""


# Each line has the roles that may call it, and its other arguments, made from a `Shop`.
WRITES = {
    "admin.accounts.managing.create_account": (ADMINS, lambda s: [s.word(), Role.SUPPORT, PASSWORD]),
    "admin.accounts.managing.change_account": (ADMINS, lambda s: [s.login(), Named(role=Role.ADMIN)]),
    "admin.accounts.managing.set_disabled": (ADMINS, lambda s: [s.login(), True]),
    "admin.accounts.managing.reset_password": (ADMINS, lambda s: [s.login(), PASSWORD]),
    "admin.accounts.managing.remove_account": (ADMINS, lambda s: [s.login()]),
    "admin.backups.restoring.restore": (ADMINS, lambda s: [s.backup(), Named(overwrite=True)]),
    "analysis.experiments.complaints.record_complaint": (SUPPORTERS, lambda s: ["own", s.word()]),
    "analysis.experiments.managing.create_experiment": (MANAGERS, lambda s: [trials.plan(s.word())]),
    "analysis.experiments.managing.delete_experiment": (MANAGERS, lambda s: [s.experiment(start=False)]),
    "analysis.experiments.managing.describe_experiment": (
        MANAGERS,
        lambda s: [s.imported_experiment(), build_imported_plan(split={"A": 1, "B": 1})],
    ),
    "analysis.experiments.managing.publish_arm": (MANAGERS, lambda s: [s.experiment(), "A"]),
    "analysis.experiments.managing.ramp_experiment": (MANAGERS, lambda s: [s.experiment(), 50]),
    "analysis.experiments.managing.start_experiment": (MANAGERS, lambda s: [s.experiment(start=False)]),
    "analysis.experiments.managing.stop_experiment": (MANAGERS, lambda s: [s.experiment()]),
    "analysis.forecast.runs.cancel_forecast": (MANAGERS, lambda s: [s.forecast("running")]),
    "analysis.learning.runs.cancel_run": (MANAGERS, lambda s: [store_run(s.desk, s.market)]),
    "analysis.learning.runs.run_in_process": (MANAGERS, lambda s: [s.market, REPLAY]),
    "analysis.learning.runs.start_run": (MANAGERS, lambda s: [s.market, REPLAY]),
    "analysis.forecast.runs.run_forecast_in_process": (STAFF, lambda s: [s.market, s.forecast_plan()]),
    "analysis.forecast.runs.save_as_draft": (MANAGERS, lambda s: [s.forecast("finished"), "Try 1", s.word()]),
    "analysis.forecast.runs.start_forecast": (STAFF, lambda s: [s.market, s.forecast_plan()]),
    "merchandising.history.undo": (MANAGERS, lambda s: [s.change()]),
    "inventory.homes.edit_home": (MANAGERS, lambda s: ["own", {"name": s.word()}]),
    "ingest.kinds.areas.import_areas": (MANAGERS, lambda s: [s.outline(), NASHVILLE]),
    "ingest.kinds.calendar.importer.import_calendar": (MANAGERS, lambda s: [s.calendar(), NASHVILLE]),
    "ingest.kinds.events.importer.import_events": (
        MANAGERS,
        lambda s: [s.file(f"search_id,searched_at,home_id,position\n{s.word()},{TODAY},own,1\n")],
    ),
    "ingest.kinds.traffic.importer.import_traffic": (
        MANAGERS,
        lambda s: [s.file(f"date,home_id,views,revenue\n{TODAY},own,1,0\n")],
    ),
    "ingest.kinds.homes.importer.import_homes": (
        MANAGERS,
        lambda s: [s.file(f"id,latitude,longitude\n{s.word()},36.16,-86.78\n"), NASHVILLE],
    ),
    "ingest.kinds.photos.folder.import_photo_folder": (
        MANAGERS,
        lambda s: [photo_folder(s.folder / s.word(), "own")],
    ),
    "ingest.kinds.photos.importer.import_photos": (
        MANAGERS,
        lambda s: [s.file(f"id,hash\nown,{s.number():016x}\n")],
    ),
    "admin.jobs.runs.queue_job": (MANAGERS, lambda s: ["snapshots"]),
    "admin.jobs.runs.run_job_here": (MANAGERS, lambda s: ["snapshots"]),
    "admin.keys.create_key": (ADMINS, lambda s: [s.word()]),
    "admin.keys.revoke_key": (ADMINS, lambda s: [s.key()]),
    "ingest.market_deletion.delete_market": (MANAGERS, lambda s: [s.spare_market()]),
    "inventory.markets.edit_market": (MANAGERS, lambda s: [NASHVILLE, {"latitude": 36 + s.number() / 1e5}]),
    "inventory.markets.rename_areas": (MANAGERS, lambda s: [NASHVILLE, {s.area(): s.word()}]),
    "tracking.members.erase_member": (MANAGERS, lambda s: [s.member()]),
    "merchandising.priorities.edits.save_priorities": (MANAGERS, lambda s: [[s.edit()], "A reason"]),
    "merchandising.priorities.edits.end_priorities": (MANAGERS, lambda s: [s.dated(), "A reason"]),
    "merchandising.priorities.sheet_import.import_priorities": (
        MANAGERS,
        lambda s: [s.file(f"id,priority,reason\nother,{s.number() % 40},Why\n")],
    ),
    "merchandising.publishing.files.import_strategy": (MANAGERS, lambda s: [s.plan()]),
    "merchandising.publishing.publications.publish": (MANAGERS, lambda s: [s.strategy().name]),
    "merchandising.publishing.publications.roll_back": (
        MANAGERS,
        lambda s: [Named(seen=s.published_default())],
    ),
    "merchandising.publishing.publications.cancel_publication": (
        MANAGERS,
        lambda s: [s.publication(timedelta(9)).id],
    ),
    "merchandising.publishing.versions.create_strategy": (
        MANAGERS,
        lambda s: [s.word(), s.strategy().strategy],
    ),
    "merchandising.publishing.versions.copy_strategy": (MANAGERS, lambda s: ["priority", s.word()]),
    "merchandising.publishing.versions.save_version": (
        MANAGERS,
        lambda s: [s.strategy(), s.strategy().strategy, Named(description=s.word())],
    ),
    "merchandising.publishing.versions.delete_strategy": (MANAGERS, lambda s: [s.strategy().name]),
    "inventory.reposts.matches.overrule": (MANAGERS, lambda s: [add_copy(s.desk, s.word()), "Why"]),
    "inventory.reposts.matches.withdraw_ruling": (MANAGERS, lambda s: [s.overruled()]),
    "analysis.rank_reports.links.make_link": (SUPPORTERS, lambda s: ["own"]),
    "analysis.rank_reports.links.revoke_link": (SUPPORTERS, lambda s: [s.link()]),
    "analysis.rank_reports.requests.create_look_request": (SUPPORTERS, lambda s: ["own", s.word()]),
    "analysis.rank_reports.requests.close_request": (
        MANAGERS,
        lambda s: [create_look_request(s.desk, SYSTEM, "own", s.word()), "Done"],
    ),
    "ingest.updates.availability.update_availability": (MANAGERS, lambda s: [[s.booking()]]),
    "ingest.updates.homes.update_homes": (MANAGERS, lambda s: [[HomeUpdate(id="own", name=s.word())]]),
    "merchandising.priorities.batches.update_priorities": (
        MANAGERS,
        lambda s: [[PriorityUpdate(home_id="own", score=s.number() % 40)], "A reason"],
    ),
}
# Beside real homes these have nothing to do, so those who get through change nothing either.
DEMO = {
    "admin.demo.markets.add_demo": (MANAGERS, lambda s: []),
    "admin.demo.markets.remove_demo": (MANAGERS, lambda s: []),
}
READS = {
    "admin.accounts.managing.password_changed_by": (ADMINS, lambda s: [s.login(), 0]),
    "ingest.market_deletion.preview_deletion": (MANAGERS, lambda s: [s.spare_market()]),
    "inventory.reposts.matches.reposts_in": (STAFF, lambda s: [s.market]),
    "admin.accounts.account.list_accounts": (ADMINS, lambda s: []),
    "admin.backups.saving.back_up": (ADMINS, lambda s: [s.file("", "zip")]),
    "analysis.comparison.actuals.actuals_of": (
        STAFF,
        lambda s: [compare(s.desk, SYSTEM, NASHVILLE, PAIR, searches=5)],
    ),
    "analysis.comparison.comparing.compare": (STAFF, lambda s: [NASHVILLE, PAIR, Named(searches=5)]),
    "tracking.events.lookup.find_searches": (STAFF, lambda s: []),
    # A write that makes no revision: each event's own row says who sent it.
    "tracking.events.recording.record_events": (
        MANAGERS,
        lambda s: [[Event(event_id=s.word(), type="click", home_id="own")]],
    ),
    "tracking.events.replay.replay": (STAFF, lambda s: [s.search()]),
    "analysis.experiments.complaints.complaints_about": (STAFF, lambda s: ["own"]),
    "analysis.experiments.durations.traffic_of": (STAFF, lambda s: [s.market.id]),
    "analysis.experiments.lookup.list_experiments": (STAFF, lambda s: []),
    "analysis.experiments.readouts.read_out": (STAFF, lambda s: [s.imported_experiment()]),
    "ingest.exports.export_homes": (STAFF, lambda s: [io.StringIO()]),
    "ingest.exports.homes_workbook": (STAFF, lambda s: []),
    "ingest.rate_export.export_rates": (STAFF, lambda s: [io.StringIO()]),
    "analysis.forecast.runs.default_forecast": (STAFF, lambda s: [s.market, "forecast"]),
    "analysis.forecast.runs.get_forecast": (STAFF, lambda s: [s.forecast("finished")]),
    "analysis.forecast.runs.latest_forecast": (STAFF, lambda s: [s.market, []]),
    "analysis.learning.runs.list_runs": (STAFF, lambda s: [s.market]),
    "analysis.learning.runs.find_running": (STAFF, lambda s: [1]),
    "analysis.forecast.runs.list_forecasts": (STAFF, lambda s: []),
    "inventory.gaps.market_gaps": (STAFF, lambda s: [s.market, datetime.now(UTC).date()]),
    "inventory.health.check_health": (STAFF, lambda s: [s.market, datetime.now(UTC)]),
    "merchandising.history.list_changes": (STAFF, lambda s: []),
    "merchandising.history.priority_steps": (STAFF, lambda s: [s.change()]),
    "merchandising.history.undone_by": (STAFF, lambda s: [s.change()]),
    "merchandising.history.recent_imports": (STAFF, lambda s: []),
    "admin.jobs.runs.jobs_overview": (STAFF, lambda s: []),
    "admin.keys.list_keys": (ADMINS, lambda s: []),
    "merchandising.priorities.edits.overrides_of": (STAFF, lambda s: [[s.edit()]]),
    "merchandising.priorities.sheet_export.export_priorities": (STAFF, lambda s: [query_of(s.desk)]),
    "merchandising.priorities.table.homes_table": (STAFF, lambda s: [query_of(s.desk).run()]),
    "merchandising.priorities.timeline.changes_since": (STAFF, lambda s: [s.market, 0]),
    "merchandising.priorities.timeline.market_priorities": (STAFF, lambda s: [s.market, TODAY]),
    "merchandising.priorities.timeline.priorities_of": (STAFF, lambda s: ["own", TODAY]),
    "merchandising.priorities.timeline.dated_timeline": (STAFF, lambda s: [s.market, TODAY]),
    "analysis.rank_reports.lookup.find_homes": (EVERYONE, lambda s: []),
    "analysis.rank_reports.links.active_links": (SUPPORTERS, lambda s: ["own"]),
    "analysis.rank_reports.method.markets_for_actor": (EVERYONE, lambda s: []),
    "analysis.rank_reports.prospects.build_prospect": (STAFF, lambda s: [NASHVILLE, "36.16, -86.78", {}]),
    "analysis.rank_reports.requests.closed_requests": (STAFF, lambda s: []),
    "analysis.rank_reports.requests.open_requests": (STAFF, lambda s: []),
    "analysis.rank_reports.subjects.find_subject": (STAFF, lambda s: ["other"]),
}
EXPECTED = WRITES | DEMO | READS


def services():
    """Each public function below the fronts that takes an actor, with the parameters before that one."""
    root, found = Path(rankdesk.__file__).parent, {}
    for path in root.rglob("*.py"):
        parts = [part for part in path.relative_to(root).with_suffix("").parts if part != "__init__"]
        for node in ast.parse(path.read_text("utf-8")).body if parts and parts[0] not in FRONTS else ():
            names = [one.arg for one in node.args.args] if isinstance(node, ast.FunctionDef) else []
            if "actor" in names and not node.name.startswith("_"):
                found[".".join([*parts, node.name])] = names[: names.index("actor")]
    return {name: before for name, before in found.items() if name not in PLUMBING}


SERVICES = services()


class Shop:
    """A desk, and something new to act on each time it is asked."""

    def __init__(self, desk, folder):
        self.desk, self.folder, self.number = desk, folder, count(1).__next__

    @property
    def snapshot(self):
        return self.desk.snapshot()

    @property
    def catalog(self):
        return self.snapshot.catalog

    @property
    def market(self):
        return self.snapshot.market(NASHVILLE)

    def word(self):
        return f"word{self.number()}"

    def spare_market(self):
        add_homes(self.desk, [], name := self.word(), (40, -100))
        return self.snapshot.market(name).id

    def member(self):
        log_search(self.desk, self.word(), member_id="m")
        return "m"

    def file(self, text, ending="csv"):
        path = self.folder / f"{self.word()}.{ending}"
        path.write_text(text)
        return path

    def calendar(self):
        return self.file(f"id,date,available\nother,{TODAY + timedelta(self.number() % 300)},f\n")

    def outline(self):
        ring = [[-86.8, 36.1], [-86.7, 36.1], [-86.7, 36.2], [-86.8, 36.1]]
        shape = {"type": "Polygon", "coordinates": [ring]}
        feature = {"type": "Feature", "properties": {"name": self.word()}, "geometry": shape}
        return self.file(json.dumps({"type": "FeatureCollection", "features": [feature]}), "geojson")

    def login(self):
        add_person(self.desk, login := self.word(), Role.SUPPORT)
        return login

    def key(self):
        create_key(self.desk, SYSTEM, name := self.word())
        return name

    def booking(self):
        day = TODAY + timedelta(self.number())
        return NightsUpdate(home_id="own", check_in=day, check_out=day + timedelta(1), available=False)

    def area(self):
        edit_home(self.desk, SYSTEM, "own", {"area": (name := self.word())})
        return name

    def edit(self):
        return Edit("own", Priority(70, live_until=LATER + timedelta(self.number() % 300)))

    def change(self):
        return save_priorities(self.desk, SYSTEM, [self.edit()], "A reason").change

    def dated(self):
        self.change()
        return priorities_of(self.desk, SYSTEM, "own", TODAY)

    def strategy(self):
        return copy_strategy(self.desk, SYSTEM, "priority", self.word())

    def plan(self):
        return plan_import(
            self.snapshot.registry, read_file(export_text(self.strategy()).encode(), self.word())
        )

    def publication(self, wait=None):
        publish(self.desk, SYSTEM, self.strategy().name, at=wait and datetime.now(UTC) + wait)
        return max(self.snapshot.registry.publications, key=lambda one: one.id)

    def published_default(self):
        self.publication()
        return live_status_of(self.snapshot, None, datetime.now(UTC))

    def search(self):
        log_search(self.desk, search_id := self.word())
        return search_id

    def experiment(self, start=True):
        for running in self.snapshot.registry.running_experiments.values():
            stop_experiment(self.desk, SYSTEM, running.name)
        create_experiment(self.desk, SYSTEM, trials.plan(name := self.word(), enrolment=10), start=start)
        return name

    def imported_experiment(self):
        trials.crowd(self.desk, "A", 1, 0, experiment=(name := self.word()))
        return name

    def forecast(self, state):
        return store_forecast(self.desk, self.market, state)

    def forecast_plan(self):
        return build_plan([self.snapshot.registry.find("distance")], months=1, searches=30, runs=3)

    def backup(self):
        path = self.file("", "zip")
        back_up(self.desk, SYSTEM, path)
        return path

    def overruled(self):
        overrule(self.desk, SYSTEM, copy := add_copy(self.desk, self.word()), "Why")
        return copy

    def link(self):
        make_link(self.desk, SYSTEM, "own")
        return active_links(self.desk, SYSTEM, "own")[0].id


@pytest.fixture(scope="module")
def shop(new_database, tmp_path_factory):
    with open_desk(Settings(database_url=new_database())) as desk, pytest.MonkeyPatch.context() as patch:
        patch.setattr(passwords, "_hasher", QUICK_HASHER)
        # At once, so that none is left running.
        patch.setattr(runs, "run_in_child", partial(run_attached, tasks=[FORECASTING]))
        for name in ("run_in_child", "run_attached"):
            patch.setattr(f"rankdesk.analysis.learning.runs.{name}", finish_task_run)
        add_homes(desk, [home("own", owner_id="o1", price=100), home("other", 2, owner_id="o2")])
        add_person(desk, "ada", Role.ADMIN)
        yield Shop(desk, tmp_path_factory.mktemp("files"))


def test_every_service_has_an_expectation():
    assert SERVICES.keys() == EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_service_lets_in_its_roles_alone_and_records_who_wrote(shop, name):
    allowed, make_arguments = EXPECTED[name]
    module, _, function = name.rpartition(".")
    service = getattr(import_module(f"rankdesk.{module}"), function)
    let_in, recorded, arguments = set(), set(), None
    for role in sorted(Role, key=allowed.__contains__):
        arguments = arguments or make_arguments(shop)
        named = next((one for one in arguments if isinstance(one, Named)), {})
        actor = Actor(shop.word(), role, frozenset({"o1"}))
        before = [getattr(shop, one) for one in SERVICES[name]]
        try:
            service(*before, actor, *(one for one in arguments if one is not named), **named)
        except AccessError:
            pass
        except RankdeskError:
            if name not in DEMO:
                raise
            let_in.add(role)
        else:
            let_in.add(role)
            arguments = None
        if list_changes(shop.desk, SYSTEM, limit=1)[0].actor == actor.name:
            recorded.add(role)
    assert let_in == allowed
    assert recorded == (allowed if name in WRITES else set())


def test_a_new_kind_of_write_is_for_admins_alone(shop):
    with pytest.raises(AccessError), shop.desk.write(Actor("rita", Role.REVENUE_MANAGER), "unheard of"):
        pass
