"""Opening the database as a `Desk`: it is started, migrated and given its built-in strategies."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from models import PublicationRow, StrategyRow, VersionRow
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database import privileges, schema
from rankdesk.core.database.connection import connect
from rankdesk.core.settings import Settings, load_settings
from rankdesk.store.desk import Desk, Write, begin_change, translate_database_errors, wait_for_commit_lock


@contextmanager
def open_desk(settings: Settings | None = None) -> Iterator[Desk]:
    """Connect to the database, migrate it if need be, and yield a `Desk`."""
    settings = settings or load_settings()
    with connect(settings) as engine:
        with translate_database_errors(), Session(engine) as session, session.begin():
            if not schema.is_current(session.connection()):
                wait_for_commit_lock(session)
                if not schema.is_current(session.connection()):  # another process may have got there first
                    schema.upgrade(session.connection())
                    add_built_in_strategies(begin_change(session, SYSTEM, "setup", "Set up the database"))
            if privileges.needed_revocations(session.connection()):  # as after a GRANT ON ALL TABLES
                wait_for_commit_lock(session)
                privileges.revoke_api_access(session.connection())
        yield Desk(engine, settings)


def add_built_in_strategies(write: Write) -> None:
    """Store the built-in strategies that are missing, and publish the first default if there is none."""
    from strategies.builtin import BUILT_IN, INITIAL_DEFAULT

    session = write.session
    stored_names = set(session.scalars(select(StrategyRow.name)))
    for name, (description, strategy) in BUILT_IN.items():
        if name in stored_names:
            continue
        strategy_row = StrategyRow(name=name, description=description, is_built_in=True)
        session.add(strategy_row)
        session.flush()
        settings = strategy.model_dump(mode="json")
        version = VersionRow(
            strategy_id=strategy_row.id, number=1, settings=settings, change_id=write.revision
        )
        session.add(version)
        session.flush()
        if name == INITIAL_DEFAULT and not session.scalar(select(exists(PublicationRow))):
            # Backdated, so that a clock that runs behind the database's still finds a default.
            long_ago = datetime(2000, 1, 1, tzinfo=UTC)
            session.add(PublicationRow(version_id=version.id, live_from=long_ago, change_id=write.revision))
