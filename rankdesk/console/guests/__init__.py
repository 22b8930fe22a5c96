"""The Guests' searches page, on which support finds a logged search and sees what the guest saw."""
