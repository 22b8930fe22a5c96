"""What a database holds, as Postgres itself lists it, and a backup with a row in each table of its day."""

from pathlib import Path

OLD_BACKUP = Path(__file__).parents[2] / "admin" / "backups" / "format-1-schema-0008.zip"
TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1"


def contents(engine, where=None):
    """Each table's rows as sorted text. `where` has conditions by table."""
    with engine.connect() as connection:
        run = connection.exec_driver_sql
        return {
            name: sorted(
                run(f"SELECT one::text FROM {name} AS one WHERE {(where or {}).get(name, 'true')}").scalars()
            )
            for name in run(TABLES).scalars().all()
        }
