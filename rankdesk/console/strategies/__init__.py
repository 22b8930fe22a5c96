"""The parts of the strategies page and of the strategy editor."""
