"""Searches as a website asks them for its guests: from memory, and with nothing private in the answer."""
