"""The widgets of the priorities page, and the form for one home."""
