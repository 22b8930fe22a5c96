"""Importing availability, as nights or as reservations."""
