"""The Learning page, which trains learning-to-rank models and evaluates strategies on logged searches."""
