"""Rank reports, which tell support and owners where a home ranks and why, as pages and for printing."""
