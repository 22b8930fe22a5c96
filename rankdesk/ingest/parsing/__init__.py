"""Reading a file, as people save it, into typed columns. Nothing here knows the database."""
