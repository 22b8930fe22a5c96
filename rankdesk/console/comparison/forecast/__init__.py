"""Starting, watching and reading a forecast, for the Compare page."""
