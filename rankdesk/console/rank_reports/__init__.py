"""Where a home ranks, on a page and in a report."""
