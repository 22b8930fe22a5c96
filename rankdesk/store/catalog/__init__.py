"""Loading each process's in-memory snapshot from the database, and updating it incrementally."""
