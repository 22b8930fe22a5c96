"""The parts of the History page: the list of changes, and one change in detail with its undo."""
