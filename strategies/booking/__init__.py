"""Whether a stay can be booked, and what it costs."""
