import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pytest
from sqlalchemy import text

from models import Base, TaskRunRow
from rankdesk.admin.accounts.managing import change_account, remove_account, reset_password, set_disabled
from rankdesk.admin.accounts.sign_ins import find_sign_in, sign_in, sign_out
from rankdesk.admin.backups.archive import MANIFEST, member_path, open_archive
from rankdesk.admin.backups.restoring import restore
from rankdesk.admin.backups.saving import back_up
from rankdesk.admin.jobs.runs import queue_job
from rankdesk.admin.keys import create_key, revoke_key
from rankdesk.analysis.forecast.runs import get_forecast
from rankdesk.analysis.rank_reports.links import active_links, make_link, revoke_link
from rankdesk.core.actors import SYSTEM, Role
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.inventory.homes import edit_home
from rankdesk.store.desk import Desk
from rankdesk.store.tasks.queued import run_lock_key
from rankdesk.tracking.members import erase_member
from strategies.builtin import BUILT_IN
from tests.api.callers import until
from tests.core.database.contents import OLD_BACKUP, contents
from tests.ingest.files import stored_term
from tests.strategies.builders import home
from tests.support.people import PASSWORD, add_person, token_for
from tests.support.stock import add_homes, detail, order_of
from tests.tracking.events.guests import rows, send

AWKWARD = 'Tab\there\n\\.\n\\N "Café" \'); DROP TABLE homes; --\r🏠'
BUT_RESTORES = {"changes": "action <> 'restore'"}


@pytest.fixture
def saved(desk, actor, tmp_path):
    add_homes(desk, [home("a", name=AWKWARD, price=0.1 + 0.2, tags=["a,b", "{}"]), home("b", 2)])
    edit_home(desk, actor, "a", {"capacity": 9})
    terms = {"prices": [99.5, None], "max_nights": 9, "closed_to_arrival": True, "closed_to_departure": True}
    nights = NightsUpdate(home_id="b", check_in=date(2090, 3, 1), check_out=date(2090, 3, 3), **terms)
    update_availability(desk, actor, [nights])
    create_key(desk, actor, "website")
    back_up(desk, actor, path := tmp_path / "backup.zip")
    return path


def rewritten(path, change):
    """A sound zip of other contents. `change` gets the manifest, and the files by name."""
    with zipfile.ZipFile(path) as old:
        files = {name: old.read(name) for name in old.namelist()}
    change(manifest := json.loads(files[MANIFEST]), files)
    with zipfile.ZipFile(other := path.with_name("other.zip"), "w") as new:
        for name, content in (files | {MANIFEST: json.dumps(manifest)}).items():
            new.writestr(name, content)
    return other


def test_every_table_comes_back_and_only_when_told_to(desk, actor, saved, command):
    before = contents(desk.engine)
    add_homes(desk, [home("c")], "Elsewhere")
    later = contents(desk.engine)
    refused = command("restore", saved)
    assert (refused.code, "--overwrite" in refused.err, contents(desk.engine)) == (1, True, later)
    assert command("restore", saved, "--overwrite").err.startswith("Restored 2 homes")
    assert contents(desk.engine, BUT_RESTORES) == before
    assert stored_term(desk, "b", nights=2) == [99.5, 0]
    with open_archive(saved) as archive:
        assert {"alembic_version", *archive.manifest.tables} == before.keys()
        numbered = sum(len(table.next_ids) for table in archive.manifest.tables.values())
    assert rows(desk, "SELECT count(*) FROM pg_sequences") == [(numbered,)]
    edit_home(desk, actor, "a", {"capacity": 3})
    kept = rows(desk, "SELECT before ->> 'capacity' FROM home_changes ORDER BY revision DESC LIMIT 1")
    assert kept == [("9",)]


@pytest.mark.slow
def test_a_demo_is_replaced_unasked_until_somebody_changes_it(desk, demo, actor):
    edit_home(desk, actor, order_of(desk, market="Nashville (demo)")[0], {"capacity": 19})
    with pytest.raises(RankdeskError, match="in use"):
        restore(desk, actor, OLD_BACKUP)
    rows(desk, f"DELETE FROM changes WHERE actor = '{actor.name}'")
    restore(desk, actor, OLD_BACKUP)
    assert [market.name for market in desk.snapshot().markets] == ["Asheville"]


def test_a_backup_of_an_earlier_release_opens_whole(desk, actor):
    manifest, stored = restore(desk, actor, OLD_BACKUP), contents(desk.engine)
    assert all(len(stored[name]) >= table.rows > 0 for name, table in manifest.tables.items())
    assert order_of(desk, market="Asheville") == ["31", "33", "007", "1234567890123456789", "32"]
    assert all(desk.snapshot().registry.latest_named(name) for name in ["Ours", *BUILT_IN])
    assert sign_in(desk, "ada", PASSWORD, "127.0.0.1")
    assert get_forecast(desk, actor, 1).result
    assert rows(desk, "SELECT to_regnamespace('rankdesk_old_backup')") == [(None,)]


def test_a_running_process_follows_a_restore_to_an_earlier_revision(desk, actor, saved):
    running = Desk(desk.engine, desk.settings)
    edit_home(desk, actor, "a", {"capacity": 4})
    add_homes(desk, [home("c")])
    seen = running.snapshot().revision

    def meanwhile(doing, _):
        if doing.startswith("Restoring"):
            assert rows(desk, "SELECT count(*) FROM homes") == [(3,)]

    restore(desk, actor, saved, overwrite=True, progress=meanwhile)
    assert (sorted(order_of(running)), detail(running, "a", "capacity")) == (["a", "b"], 9)
    assert running.snapshot().revision > seen


def test_access_that_was_taken_away_stays_away(desk, actor, saved):
    for login in ("ada", "bo", "cy"):
        add_person(desk, login, Role.ADMIN)
    staying, leaving = token_for(desk, "ada"), token_for(desk, "cy")
    create_key(desk, actor, "kept")
    make_link(desk, actor, "a")
    back_up(desk, actor, saved)
    revoke_key(desk, actor, "website")
    revoke_link(desk, actor, active_links(desk, actor, "a")[0].id)
    set_disabled(desk, actor, "bo", True)
    sign_out(desk, leaving)
    restore(desk, actor, saved, overwrite=True)
    assert rows(desk, "SELECT name FROM api_keys WHERE revoked_at IS NULL") == [("kept",)]
    assert rows(desk, "SELECT login FROM accounts WHERE is_disabled") == [("bo",)]
    assert not active_links(desk, actor, "a")
    assert find_sign_in(desk, staying) and not find_sign_in(desk, leaving)


def test_a_member_erased_since_the_backup_stays_erased_and_one_who_came_back_before_it_stays(
    desk, actor, saved
):
    send(desk, "before", "click", "a", member_id="back")
    erase_member(desk, actor, "back")
    for member_id in ("back", "Zoë", "other"):
        send(desk, member_id, "click", "a", member_id=member_id)
    back_up(desk, actor, saved)
    erase_member(desk, actor, "Zoë")
    for _ in range(2):
        restore(desk, actor, saved, overwrite=True)
        assert rows(desk, "SELECT id FROM events ORDER BY id") == [("back",), ("other",)]


def test_a_removed_account_a_former_role_and_an_old_password_open_nothing(desk, actor, saved):
    for login in ("ada", "bo", "cy", "di"):
        add_person(desk, login, Role.ADMIN)
    back_up(desk, actor, saved)
    remove_account(desk, actor, "bo")
    change_account(desk, actor, "cy", role=Role.OWNER, owner_ids=["7"])
    reset_password(desk, actor, "ada", "walrus pencil thunder", temporary=True)
    remove_account(desk, actor, "di")
    add_person(desk, "di", Role.SUPPORT)
    enabled = (
        "SELECT login, role, owner_ids, password_hash, password_is_temporary FROM accounts "
        "WHERE NOT is_disabled ORDER BY login"
    )
    before = rows(desk, enabled)
    restore(desk, actor, saved, overwrite=True)
    assert rows(desk, enabled) == before
    assert rows(desk, "SELECT login FROM accounts WHERE is_disabled") == [("bo",)]


def test_ids_go_on_from_those_in_the_backup(desk, actor, saved):
    far = rewritten(saved, lambda manifest, _: manifest["tables"]["api_keys"]["next_ids"].update(id=10**6))
    restore(desk, actor, far, overwrite=True)
    create_key(desk, actor, "another")
    assert rows(desk, "SELECT max(id) >= 1000000 FROM api_keys") == [(True,)]


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(desk, actor, saved):
    before = contents(desk.engine)
    back_up(
        desk, actor, saved, progress=lambda doing, _: doing == "Saving homes" and add_homes(desk, [home("c")])
    )
    assert len(order_of(desk)) == 3
    restore(desk, actor, saved, overwrite=True)
    assert contents(desk.engine, BUT_RESTORES) == before


def test_a_restore_waits_for_a_running_job_and_queues_those_that_waited(desk, actor, saved):
    (run_id,) = queue_job(desk, actor, "snapshots")
    back_up(desk, actor, saved)
    rows(desk, "UPDATE job_runs SET state = 'running'")
    waiting = threading.Event()
    options = {"overwrite": True, "progress": lambda doing, _: "the job" in doing and waiting.set()}
    restoring = threading.Thread(target=restore, args=[desk, actor, saved], kwargs=options)
    with desk.unaudited_transaction() as job:
        job.execute(text(f"SELECT pg_advisory_xact_lock({run_lock_key(job.get(TaskRunRow, run_id))})"))
        restoring.start()
        assert waiting.wait(20)
        edit_home(desk, actor, "a", {"capacity": 4})  # as the job itself might
    restoring.join()
    assert detail(desk, "a", "capacity") == 9
    assert rows(desk, "SELECT id FROM job_runs WHERE state = 'waiting'") == [(run_id,)]


@pytest.mark.parametrize("pause", [0, 1.8], ids=["at once", "after the restore's deadlock check"])
def test_a_restore_gives_way_to_a_writer_that_takes_tables_in_another_order(desk, actor, saved, pause):
    first, *_, last = (table.name for table in Base.metadata.sorted_tables)
    with ThreadPoolExecutor() as threads:
        with desk.unaudited_transaction() as writer:
            writer.execute(text(f"LOCK {last} IN ROW EXCLUSIVE MODE"))
            restoring = threads.submit(restore, desk, actor, saved, overwrite=True)
            until(
                lambda: rows(
                    desk, f"SELECT 1 FROM pg_locks WHERE relation = '{last}'::regclass AND NOT granted"
                )
            )
            writer.execute(text(f"SELECT pg_sleep({pause})"))
            writer.execute(text(f"LOCK {first} IN ROW EXCLUSIVE MODE"))
        assert restoring.result().tables["homes"].rows == 2


def test_a_file_that_is_cut_or_damaged_anywhere_is_refused_or_reads_the_same(tmp_path):
    def read(content):
        (path := tmp_path / "copy.zip").write_bytes(content)
        try:
            with open_archive(path) as archive:
                return archive.manifest, [list(archive.chunks(name)) for name in archive.manifest.tables]
        except RankdeskError:
            return None

    whole = OLD_BACKUP.read_bytes()
    places, sound = range(0, len(whole), 53), read(whole)
    assert sound and not any(read(whole[:place]) for place in places)
    for place in places:
        assert read(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]) in (None, sound)


def test_a_foreign_newer_or_altered_file_changes_nothing(desk, saved, command, tmp_path):
    homes, before = member_path("homes"), contents(desk.engine)
    changes = [
        ("newer release", lambda manifest, _: manifest.update(format=2, tables=None)),
        ("newer release", lambda manifest, _: manifest.update(schema_revision="9999")),
        ("damaged", lambda _, files: files.pop(homes)),
        ("not those of schema", lambda manifest, _: manifest["tables"].pop("secrets")),
        (
            "not those of",
            lambda manifest, _: manifest["tables"]["homes"]["columns"].append('id") TO PROGRAM'),
        ),
        ("refuses a row of homes", lambda _, files: files.update({homes: files[homes] * 2})),
        ("has 0 rows of 2", lambda _, files: files.update({homes: b""})),
    ]
    for cause, change in changes:
        refused = command("restore", rewritten(saved, change), "--overwrite")
        assert (refused.code, refused.err.count("\n")) == (1, 1) and cause in refused.err
    zipfile.ZipFile(workbook := tmp_path / "homes.xlsx", "w").close()
    for path, cause in (
        (workbook, "not a Rankdesk"),
        (Path(__file__), "not a Rankdesk"),
        (tmp_path, "directory"),
    ):
        assert cause in command("restore", path, "--overwrite").err
    assert contents(desk.engine) == before


def test_a_backup_is_private_and_replaces_only_a_backup_and_only_when_whole(desk, saved, command, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Mine")
    assert "not a Rankdesk backup" in command("backup", notes).err
    assert "not a file" in command("backup", tmp_path, "--overwrite").err
    assert "No such file" in command("backup", tmp_path / "absent" / "backup.zip").err
    whole = saved.read_bytes()
    with pytest.raises(ZeroDivisionError):
        back_up(desk, SYSTEM, saved, progress=lambda doing, _: 1 / (doing != "Saving homes"))
    assert (notes.read_text(), saved.read_bytes(), set(tmp_path.iterdir())) == ("Mine", whole, {notes, saved})
    assert command("backup", saved).code == command("backup", notes, "--overwrite").code == 0
    assert saved.stat().st_mode & 0o777 == notes.stat().st_mode & 0o777 == 0o600


def test_a_new_database_does_not_replace_last_nights_backup(command, tmp_path):
    (last := tmp_path / "backup.zip").write_bytes(OLD_BACKUP.read_bytes())
    assert "newly installed" in command("backup", last).err
    assert last.read_bytes() == OLD_BACKUP.read_bytes()


def test_references_to_large_tables_are_indexed(desk):
    """Or removing each of their rows would scan a whole table."""
    unindexed = """
        SELECT conname FROM pg_constraint
        WHERE confrelid::regclass::text IN ('homes', 'changes', 'searches')
            AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = conrelid AND indkey[0] = conkey[1])
    """
    assert rows(desk, unindexed) == []


def test_no_tables_refer_to_each_other_in_a_circle():
    """A restore fills them one after another."""
    names = [table.name for table in Base.metadata.sorted_tables]
    for table in Base.metadata.sorted_tables:
        assert all(
            names.index(key.column.table.name) <= names.index(table.name) for key in table.foreign_keys
        )
