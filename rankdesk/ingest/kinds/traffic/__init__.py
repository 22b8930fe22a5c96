"""Importing each home's daily views and revenue."""
