"""The log of searches and events: writing it, looking things up in it, and deleting from it."""
