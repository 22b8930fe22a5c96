"""The Markets page, which edits and deletes markets."""
