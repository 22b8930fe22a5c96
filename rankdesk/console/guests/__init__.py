"""The parts of the page on which support sees what a guest saw."""
