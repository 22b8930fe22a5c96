"""Revenue per view: reading views and revenue from a source, scoring homes, and keeping the scores."""
