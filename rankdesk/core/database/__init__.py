"""Connecting to Postgres, embedded or external, and keeping its schema current."""

EXTERNAL_POSTGRES_HINT = "Use any Postgres 15 or newer instead: set RANKDESK_DATABASE_URL to postgresql://user:password@host/database."
