"""The task system: long and scheduled work, whose runs are rows of one table in Postgres."""
