"""The Strategies page, which lists and publishes strategies, and the strategy editor."""
