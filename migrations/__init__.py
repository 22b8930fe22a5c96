"""Alembic migrations. `rankdesk.core.database.schema` applies them."""


def is_modelled(table: str) -> bool:
    """Alembic's own table and those of the job queue have no models."""
    return table != "alembic_version" and not table.startswith("procrastinate_")
