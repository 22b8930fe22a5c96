"""The engine's storage: homes, calendars, priorities and models as read-only columns."""
