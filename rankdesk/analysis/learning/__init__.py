"""Learning to rank: training a model on the search log, and evaluating any strategy offline on that log."""
