"""The HTTP API: a thin front on `serving`, `updates` and `events`."""
