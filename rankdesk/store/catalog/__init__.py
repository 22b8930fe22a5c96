"""What each process holds in memory, and how it catches up with the database."""
