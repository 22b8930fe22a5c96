"""The life of a strategy: saved in versions, compared, published, rolled back, exported and imported."""
