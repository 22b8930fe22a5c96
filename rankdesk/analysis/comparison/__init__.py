"""Offline comparison of two to four strategies on one query set. `comparing.compare` is the entry point."""
