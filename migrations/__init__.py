"""Alembic migrations. `rankdesk.core.database.schema` applies them."""
