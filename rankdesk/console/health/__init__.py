"""The parts of the Data health page."""
