"""The ranking engine: pure functions over columns, with no I/O. The current time is part of each search."""
