"""Importing a file of homes."""
