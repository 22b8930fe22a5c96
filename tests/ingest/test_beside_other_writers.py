"""What other writers can do while an import is under way, and what the import then leaves."""

from datetime import UTC, date, datetime
from functools import partial

import pytest
from sqlalchemy import func, select, text

from models import ChangeRow, QueuedNightsRow
from rankdesk.admin.keys import create_key, revoke_key
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.locks import Lock, acquire, lock_deadline
from rankdesk.core.errors import BusyError, UnavailableError
from rankdesk.ingest.kinds.areas import import_areas
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.events.importer import import_events
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.kinds.photos.importer import import_photos
from rankdesk.ingest.kinds.traffic.importer import import_traffic
from rankdesk.ingest.options import Options
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.inventory import calendars
from rankdesk.inventory.calendars import replay_changes
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.history import undo
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.priorities.sheet_import import import_priorities
from rankdesk.store.desk import BulkWrite, Desk
from rankdesk.store.home_history import homes_as_of
from rankdesk.tracking.members import erase_member
from strategies.base.arrays import day_number, day_of
from strategies.index.priorities import Priority
from tests.ingest.files import SAMPLES, blocked_nights, everything, stored_term
from tests.support.stock import detail, order_of

TODAY = datetime.now(UTC).date()
NIGHTS = ("id,date,available", "007,2026-03-11,true", "007,2026-03-12,true", "007,2026-03-13,false")
IMPORTS = {
    "homes": (import_homes, "id,price,lat,lon", "007,1,35.6,-82.5", "new,2,35.6,-82.5"),
    "calendar": (import_calendar, *NIGHTS),
    "events": (import_events, "search_id,searched_at,home_id,position,clicked", f"s1,{TODAY},007,1,true"),
    "traffic": (import_traffic, "day,home_id,views,revenue", f"{day_of(day_number(TODAY) - 2)},007,9,100"),
    "photos": (import_photos, "id,hash", "007,00000000000000ff"),
    "priorities": (import_priorities, "id,priority", "007,80"),
    "areas": (import_areas, (SAMPLES / "areas.geojson").read_text()),
}
WRITE_LOCKS = """
    SELECT coalesce(relname, locktype) FROM pg_locks LEFT JOIN pg_class ON oid = relation
    WHERE pid = pg_backend_pid() AND (locktype = 'advisory'
        OR relpersistence = 'p' AND relkind = 'r' AND mode <> 'AccessShareLock'
        AND relnamespace = current_schema()::regnamespace)
"""


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    """A writer that would have to wait is refused at once."""
    monkeypatch.setattr("rankdesk.store.desk.WAIT_SECONDS", 0.05)


@pytest.fixture
def before_commit(monkeypatch):
    """A function that has something done once, when a bulk write has stored everything but not committed."""
    due, attempts, take_turn = [], [], BulkWrite.take_commit_lock

    def interrupted(write):
        if not any(write is one for one in attempts):
            attempts.append(write)
        while due:
            due.pop(0)()
        take_turn(write)

    def arrange(*actions):
        due.extend(actions)
        return attempts

    monkeypatch.setattr(BulkWrite, "take_commit_lock", interrupted)
    return arrange


def book(desk, day, home_id="007", available=False):
    nights = {"check_in": date(2026, 3, day), "check_out": date(2026, 3, day + 1), "available": available}
    return update_availability(desk, SYSTEM, [NightsUpdate(home_id=home_id, **nights)])


def blocked_in_memory(desk):
    snapshot = desk.snapshot()
    slot, start = snapshot.catalog.homes["slot"][snapshot.row_of("007")], day_number(date(2026, 3, 1))
    return [day_of(night).day for night in snapshot.catalog.calendar.blocked_nights(slot, start, start + 31)]


def queued(desk):
    with desk.read() as session:
        return session.scalar(select(func.count()).where(QueuedNightsRow.is_pending))


@pytest.mark.parametrize("kind", IMPORTS)
def test_a_booking_and_a_revocation_wait_for_no_import(kind, stocked, actor, file, before_commit):
    (run, *lines), others = IMPORTS[kind], []
    create_key(stocked, actor, "Site")

    def meanwhile():
        others.append(book(stocked, 11).change)
        revoke_key(stocked, actor, "Site")
        assert blocked_in_memory(stocked) == [11]

    before_commit(meanwhile)
    report = run(stocked, actor, file(*lines), "Asheville")
    assert report.counts["added"] + report.counts["changed"] > 0
    assert report.change == stocked.snapshot().revision > others[0]
    assert blocked_in_memory(stocked)[0] == 11


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*IMPORTS, "a new market", "instead of the demo"])
def test_a_preview_locks_nothing_and_says_what_the_import_does(kind, desk, actor, file, monkeypatch, request):
    request.getfixturevalue("demo" if kind == "instead of the demo" else "stocked")
    (run, *lines), held, preview = (
        IMPORTS.get(kind, (import_homes, "id,lat,lon", "n,40,-74")),
        [],
        Desk.preview,
    )
    market = "Asheville" if kind in IMPORTS else "New York"

    def watched(desk, actor, action, work):
        def then_look(write):
            report = work(write)
            held.append(write.session.scalars(text(WRITE_LOCKS)).all())
            return report

        return preview(desk, actor, action, then_look)

    monkeypatch.setattr(Desk, "preview", watched)
    job = partial(run, desk, actor, file(*lines), market)
    for _ in range(2):  # the second time, the file's rows are stored already
        before = desk.snapshot().revision
        said = job(Options(dry_run=True))
        assert held.pop() == [] and desk.snapshot().revision == before
        assert said.counts == job(Options()).counts


@pytest.mark.parametrize("is_large", [True, False])
def test_a_reader_that_is_ahead_of_an_import_still_loads_it(
    is_large, stocked, actor, file, before_commit, monkeypatch
):
    monkeypatch.setattr("rankdesk.store.desk.MANY_ROWS", 1 if is_large else 100)
    seen = []

    def meanwhile():
        book(stocked, 11)
        seen.append(stocked.snapshot().revision)

    attempts = before_commit(meanwhile, meanwhile)
    path = file("id,price", "007,1", "31,ask")
    report = import_homes(stocked, actor, path, "Asheville", Options(skip_bad_rows=True))
    assert len(attempts) == (1 if is_large else 2)
    assert (report.skipped, len(report.problems), len(list(path.parent.glob("*bad-rows*")))) == (1, 1, 1)
    assert detail(stocked, "007", "price") == 1
    with stocked.read() as session:
        assert homes_as_of(session, ["007"], seen[-1])["007"].fields["price"] == 189.5
        times = session.scalars(select(ChangeRow.at).order_by(ChangeRow.id)).all()
    assert times == sorted(times)
    assert book(stocked, 12).change == report.change + 1


def test_a_short_write_passes_over_the_number_that_an_import_has_reserved(
    stocked, actor, file, before_commit, monkeypatch
):
    monkeypatch.setattr("rankdesk.store.desk.MANY_ROWS", 1)
    monkeypatch.setattr("rankdesk.store.desk.HEADROOM", 2)
    numbers = []
    before_commit(lambda: numbers.extend(book(stocked, day).change for day in (11, 12, 13)))
    import_homes(stocked, actor, file("id,price", "007,1"), "Asheville")
    assert [number - numbers[0] for number in numbers] == [0, 2, 3]
    assert detail(stocked, "007", "price") == 1


def test_prices_sent_during_an_import_count_at_once_and_outlast_it(
    stocked, actor, file, before_commit, monkeypatch
):
    monkeypatch.setattr("rankdesk.store.desk.MANY_ROWS", 1)
    nights = {"home_id": "007", "check_in": date(2090, 3, 2), "check_out": date(2090, 3, 4)}

    def meanwhile():
        update_availability(
            stocked, actor, [NightsUpdate(**nights, prices=[7, None], closed_to_arrival=True)]
        )
        assert stored_term(stocked, "007", nights=4) == [0, 7, 0, 0]

    before_commit(meanwhile)
    import_calendar(stocked, actor, file("id,from,to,rate", "007,2090-03-01,2090-03-04,50"))
    assert stored_term(stocked, "007", nights=4) == [50, 7, 0, 50]
    assert stored_term(stocked, "007", "closed_to_arrival", nights=4) == [0, 1, 1, 0]


def test_a_file_frees_no_night_that_was_booked_while_it_was_imported(
    stocked, actor, file, before_commit, monkeypatch
):
    monkeypatch.setattr("rankdesk.store.desk.MANY_ROWS", 1)  # so that it is done once
    book(stocked, 12)

    def while_reading(doing, share):
        if doing == "Checking values":
            book(stocked, 11)

    before_commit(lambda: book(stocked, 12))  # sent again, so it alters nothing at the time
    import_calendar(stocked, actor, file(*NIGHTS), options=Options(progress=while_reading))
    assert (
        blocked_in_memory(stocked)
        == blocked_in_memory(Desk(stocked.engine, stocked.settings))
        == [11, 12, 13]
    )
    assert queued(stocked) == 1
    book(stocked, 20)
    assert (queued(stocked), blocked_nights(stocked, "007")) == (0, ["03-11", "03-12", "03-13", "03-20"])


def test_a_later_file_overrules_a_booking_that_a_failed_import_left_queued(
    stocked, actor, file, before_commit
):
    def interrupt():
        raise KeyboardInterrupt

    before_commit(lambda: book(stocked, 11), lambda: book(stocked, 11, "31"), interrupt)
    with pytest.raises(KeyboardInterrupt):
        import_calendar(stocked, actor, file(*NIGHTS))
    assert blocked_in_memory(stocked) == [11]
    import_calendar(stocked, actor, file(*NIGHTS))
    assert (blocked_in_memory(stocked), blocked_nights(stocked, "31"), queued(stocked)) == (
        [13],
        ["03-11"],
        0,
    )


def test_only_writers_of_the_same_subject_wait_for_an_import_and_they_give_up(
    stocked, actor, file, before_commit
):
    def beside_homes():
        before = everything(stocked)
        with pytest.raises(BusyError, match="Nothing was saved"):
            edit_home(stocked, actor, "31", {"price": 5})
        assert everything(stocked) == before
        save_priorities(stocked, actor, [Edit("007", Priority(90))], "Meanwhile")

    before_commit(beside_homes)
    import_homes(stocked, actor, file("id,price", "007,1"), "Asheville")
    before_commit(lambda: edit_home(stocked, actor, "31", {"price": 5}))
    import_events(stocked, actor, file(*IMPORTS["events"][1:]))
    assert [detail(stocked, *one) for one in (("007", "priority"), ("007", "price"), ("31", "price"))] == [
        90,
        1,
        5,
    ]


def test_a_file_of_rooms_frees_no_night_that_was_booked_while_it_was_read(desk, actor, file):
    header, day = "id,lat,lon,Monthly rent,Available from", day_of(day_number(TODAY) + 9)
    import_homes(desk, actor, file(header, f"007,12.9,77.6,9000,{day}"), "Bengaluru")
    stay = {"check_in": day_of(day_number(TODAY) + 40), "check_out": day_of(day_number(TODAY) + 41)}

    def while_reading(doing, share):
        if doing == "Checking values":
            update_availability(desk, SYSTEM, [NightsUpdate(home_id="007", available=False, **stay)])

    import_homes(
        desk, actor, file(header, "007,12.9,77.6,9000,now"), "Bengaluru", Options(progress=while_reading)
    )
    assert desk.snapshot().catalog.calendar.blocked_nights(0, 0, 40_000) == [day_number(stay["check_in"])]


@pytest.mark.parametrize("is_booked", [True, False])
def test_a_reader_that_saw_only_the_first_of_two_changes_that_cancel_out_catches_up(is_booked, stocked):
    if is_booked:
        book(stocked, 11)
    prompt, lagging = stocked, Desk(stocked.engine, stocked.settings)
    with stocked.unaudited_transaction() as importer:
        acquire(importer, Lock.CALENDARS)
        book(stocked, 11, available=is_booked)
        assert blocked_in_memory(prompt) == blocked_in_memory(lagging) == [11] * (not is_booked)
        book(stocked, 11, available=not is_booked)
        assert blocked_in_memory(prompt) == [11] * is_booked
    stocked.bulk_write(SYSTEM, "import", partial(replay_changes, since=2**60), locks=[Lock.CALENDARS])
    assert (queued(stocked), blocked_in_memory(lagging)) == (0, [11] * is_booked)


def test_a_booking_stores_only_its_own_homes_pending_changes(stocked):
    with stocked.unaudited_transaction() as importer:
        acquire(importer, Lock.CALENDARS)
        book(stocked, 11), book(stocked, 11, "31")
    book(stocked, 12)
    assert (queued(stocked), blocked_nights(stocked, "31"), blocked_in_memory(stocked)) == (
        1,
        ["03-11"],
        [11, 12],
    )


def test_undo_keeps_a_new_home_that_is_booked_while_it_runs(stocked, actor, file, before_commit):
    wrong = import_homes(stocked, actor, file("id,lat,lon", "x,35.6,-82.5", "y,35.6,-82.5"), "Asheville")
    before_commit(lambda: book(stocked, 11, "x"))
    assert "1 new home removed, 1 new home deactivated" in undo(stocked, actor, wrong.change)


def test_an_erasure_gives_up_on_an_import_that_has_its_rows(stocked, actor, file, before_commit):
    def erase():
        with lock_deadline(0), pytest.raises(UnavailableError, match="not erased yet"):
            erase_member(stocked, actor, "m")

    path = file("search_id,searched_at,home_id,position,member_id", f"s1,{TODAY},007,1,m")
    before_commit(erase)
    import_events(stocked, actor, path)
    assert erase_member(stocked, actor, "m").searches == 1
    assert import_events(stocked, actor, path, options=Options(dry_run=True)).summary.endswith(
        "nothing to store"
    )


def test_a_pending_change_keeps_its_meaning_when_the_market_comes_to_need_calendars(stocked, actor):
    nights = {"check_in": date(2026, 3, 1), "check_out": date(2026, 4, 5), "available": True, "min_nights": 2}
    with stocked.unaudited_transaction() as importer:
        acquire(importer, Lock.CALENDARS)
        update_availability(stocked, SYSTEM, [NightsUpdate(home_id="007", **nights)])
    stocked.snapshot()
    edit_market(stocked, actor, "Asheville", {"needs_calendar": True})
    stay = {"market": "Asheville", "check_in": "2026-04-01", "check_out": "2026-04-05", "as_of": "2026-01-01"}
    assert order_of(stocked, **stay) == order_of(Desk(stocked.engine, stocked.settings), **stay) == []


def test_a_booking_that_arrives_while_the_others_are_replayed_stays_pending(
    stocked, actor, file, monkeypatch
):
    monkeypatch.setattr("rankdesk.store.desk.MANY_ROWS", 1)
    store, days = calendars.store_calendars, [20, 21]

    def store_and_book(write, calendars):
        store(write, calendars)
        if days:
            book(stocked, days.pop(0))  # as the file is stored, and then as that booking is replayed

    monkeypatch.setattr(calendars, "store_calendars", store_and_book)
    import_calendar(stocked, actor, file(*NIGHTS))
    assert blocked_in_memory(stocked) == [13, 20, 21]
