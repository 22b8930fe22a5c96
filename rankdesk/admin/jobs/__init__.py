"""Work that is done once a day in each market, queued in Postgres through procrastinate."""
