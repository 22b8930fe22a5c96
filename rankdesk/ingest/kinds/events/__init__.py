"""Importing past searches, with their clicks and bookings."""
