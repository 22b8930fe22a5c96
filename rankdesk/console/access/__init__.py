"""Letting people into the console: what the guard checks, and the screens for signing in."""
