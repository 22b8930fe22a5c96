"""The console's file import. `flow.show_import` draws all of it, for any kind of file."""
