"""The parts of the Compare page, and its report."""
