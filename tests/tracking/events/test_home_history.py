from datetime import UTC, date, datetime

from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.options import Options
from rankdesk.inventory.homes import edit_home
from rankdesk.merchandising.history import list_changes, undo
from rankdesk.store.home_history import homes_as_of
from tests.tracking.events.guests import rows


def past(desk, when, *ids):
    with desk.read() as session:
        return homes_as_of(session, ids, when)


def test_edits_imports_and_undo_can_all_be_looked_behind(town, actor, tmp_path):
    def import_lines(text, **choices):
        (tmp_path / "homes.csv").write_text(text)
        import_homes(
            town,
            actor,
            tmp_path / "homes.csv",
            "Nashville",
            Options(confirm=lambda concerns: True),
            **choices,
        )

    odd = {"tags": ['a "b"', "c,d\\"], "listed_on": date(2020, 2, 29), "name": "it's\n%s", "price": 0.1 + 0.2}
    steps = [
        lambda: edit_home(town, actor, "a", odd),
        lambda: edit_home(town, actor, "a", {"tags": [], "listed_on": None, "name": None, "price": 7}),
        lambda: undo(town, actor, list_changes(town, actor)[0].id),
        lambda: import_lines("id,latitude,longitude,price,attributes.pool\na,36.1,-86.7,55,big\n"),
        lambda: import_lines("id,latitude,longitude\nb,36.1,-86.7\n", deactivate_missing=True),
    ]
    states = []
    for step in [*steps, lambda: None]:
        snapshot = town.snapshot()
        row, homes = snapshot.row_of("a"), snapshot.catalog.homes
        fields = homes.record(row) | {"attributes": homes["attributes"][row]}
        states.append(
            (snapshot.revision, datetime.now(UTC), fields | {"tags": list(fields["tags"] or ()) or None})
        )
        step()
    assert len({repr(fields) for _, _, fields in states}) == 5
    for revision, moment, fields in states:
        for when in (revision, moment):
            [home] = past(town, when, "a", "unknown").values()
            assert fields.items() <= home.fields.items()
            assert not home.is_earliest_known


def test_before_a_home_was_known_its_earliest_values_are_given_and_marked(town, actor):
    edit_home(town, actor, "a", {"price": 1})
    homes = past(town, datetime(2020, 1, 1, tzinfo=UTC), "a", "b").values()
    assert {(home.fields["price"], home.is_earliest_known) for home in homes} == {(100, True), (110, True)}


def test_only_what_changed_is_kept_and_it_goes_with_the_home(town, actor):
    assert rows(town, "SELECT * FROM home_changes") == []
    with town.write(actor, "import") as write:
        for change in ("price = 1", "price = 2, rating = 4"):
            write.session.connection().exec_driver_sql(f"UPDATE homes SET {change} WHERE id = 'a'")
    assert rows(town, "SELECT revision, before FROM home_changes") == [
        (write.revision, {"price": 100, "rating": None})
    ]
    rows(town, "DELETE FROM markets")
    assert rows(town, "SELECT * FROM home_changes") == []
