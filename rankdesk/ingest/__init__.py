"""Reading files as people save them, and storing what is in them. `docs/reference/files.md` has the formats.

A table goes `sources` (rows of text) -> `layout` (the header and what each column is) -> `reader` (typed
columns and faults) -> one module for each kind of file, which `running` calls inside one transaction.
"""
