"""The ranking engine: pure functions over columns. Time arrives with the search."""
