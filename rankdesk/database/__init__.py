"""Reaching Postgres, embedded or external, and keeping its schema current."""
