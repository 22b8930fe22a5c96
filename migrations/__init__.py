"""Alembic migrations. `rankdesk.database.schema` applies them."""
