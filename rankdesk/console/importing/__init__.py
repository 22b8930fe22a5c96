"""Importing a file in the console. `flow.show_import` draws all of it, for any kind of file."""
