"""The parts of the Markets page."""
