"""The lifecycle of a strategy: saved in versions, compared, published, rolled back, exported, imported."""
