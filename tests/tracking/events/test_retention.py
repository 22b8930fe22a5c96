from datetime import UTC, datetime, timedelta

from rankdesk.ingest.kinds.events.importer import import_events
from rankdesk.inventory.homes import edit_home
from tests.tracking.events.guests import log_search, rows, send

OLD = datetime.now(UTC) - timedelta(401)


def test_it_deletes_what_is_old_and_spares_experiments(town, command, monkeypatch):
    log_search(town, "old", visitor_id="plain")
    log_search(town, "tested", visitor_id="enrolled", experiment="test", arm="A")
    rows(town, "UPDATE searches SET searched_at = now() - interval '401 days'")
    log_search(town, "recent")
    rows(town, "UPDATE searches SET searched_at = now() - interval '399 days' WHERE id = 'recent'")
    send(town, "old click", search_id="old", visitor_id="plain", occurred_at=OLD)
    send(town, "of no market", home_id="unknown", occurred_at=OLD)
    send(town, "by search", search_id="tested", occurred_at=OLD)
    send(town, "by visitor", "booking", visitor_id="enrolled", revenue=1, occurred_at=OLD)
    send(town, "by booking", "cancellation", booking_id="by visitor", occurred_at=OLD)
    send(town, "cancelled late", "booking", revenue=1, occurred_at=OLD)
    send(town, "late", "cancellation", booking_id="cancelled late")

    [run] = command("jobs", "run", "retention", "--as-of", "2099-01-01", "--format", "json").json
    assert run["outcome"] == "Deleted 1 search and 2 events older than 400 days."
    assert rows(town, "SELECT search_id FROM search_pages ORDER BY 1") == [("recent",), ("tested",)]
    kept = ["by booking", "by search", "by visitor", "cancelled late", "late"]
    assert [one for (one,) in rows(town, "SELECT id FROM events ORDER BY 1")] == kept

    monkeypatch.setenv("RANKDESK_RETENTION_DAYS", "30")
    assert command("jobs", "run", "retention").code == 0
    assert rows(town, "SELECT id FROM searches") == [("tested",)]


def test_changes_to_homes_stay_while_a_search_needs_them(town, actor, command):
    edit_home(town, actor, "a", {"price": 1})
    log_search(town, "tested", experiment="test", arm="A")
    rows(town, "UPDATE changes SET at = now() - interval '600 days'")
    edit_home(town, actor, "a", {"price": 2})
    rows(town, "UPDATE changes SET at = least(at, now() - interval '450 days')")
    rows(town, "UPDATE searches SET searched_at = now() - interval '500 days'")
    assert command("jobs", "run", "retention").code == 0
    assert rows(town, "SELECT before FROM home_changes") == [({"price": 1},)]


def test_imported_history_is_kept_from_its_first_import_but_its_members_are_not(
    town, actor, command, tmp_path
):
    path = tmp_path / "old.csv"
    path.write_text(
        f"search_id,searched_at,home_id,position,booked,member_id\nold,{OLD.date()},a,1,true,m1\n"
    )
    import_events(town, actor, path)
    assert command("jobs", "run", "retention").code == 0
    left = "SELECT member_id FROM searches UNION ALL SELECT member_id FROM events"
    assert rows(town, left) == [(None,), (None,)]

    for table in ("searches", "events"):
        rows(town, f"UPDATE {table} SET received_at = now() - interval '401 days'")
    import_events(town, actor, path)  # which is not their first import
    assert command("jobs", "run", "retention").code == 0
    assert rows(town, left) == []
