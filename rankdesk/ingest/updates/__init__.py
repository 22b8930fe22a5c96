"""Batches of changes from a booking system or a pricing tool. Each is saved whole or not at all."""
