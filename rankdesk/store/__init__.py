"""Transactions, and the snapshot of the database that each process holds in memory."""
