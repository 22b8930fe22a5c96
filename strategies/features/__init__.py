"""Computed features of homes and guests, which signals and learned models read."""
