"""Revenue per view (RPV): read views and revenue from a source, score homes, and store the scores."""
