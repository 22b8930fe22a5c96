"""The kinds of file that can be imported: each one's columns, checks and storage."""
