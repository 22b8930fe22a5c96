"""Serves a website's searches for its guests: from a snapshot, and with nothing private in the answer."""
