"""The HTTP API: a thin front for guests' searches, their events, and updates of homes and priorities."""
