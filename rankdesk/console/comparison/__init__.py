"""The Compare page, which sets two to four strategies side by side, and its downloadable report."""
