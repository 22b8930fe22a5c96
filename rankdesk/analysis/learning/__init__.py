"""Training a model on the search log, and judging any strategy by it."""
