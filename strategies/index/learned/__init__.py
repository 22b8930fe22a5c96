"""A ranking learned from bookings: what a model reads, and how its trees become points."""
