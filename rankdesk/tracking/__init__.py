"""What guests saw and did: the search log, events, members and revenue."""
