"""Data in and out: imports of files, batch updates from the API, and exports.

Start at `registry`, which lists the kinds of import. Each has an importer, usually in `kinds/`, that hands
its table format and a storing function to `pipeline`. The pipeline reads the file with `parsing/`, stores it
in one transaction, and returns a `report`.

    registry          every kind of import, by name
    options, report   what goes into an import, and what comes out
    pipeline          the steps that all imports share
    parsing/          from a file as people save it to typed columns, with no database
    kinds/            each kind's columns, checks and storage
    concerns          reasons to stop and ask a person; `wrong_kind` finds one of them
    known_homes       matching a file's ids with stored homes
    staging           copying columns into Postgres in bulk
    undo              taking back an import of homes or calendars
    updates/          the API's batches of homes and nights
    exports           stored homes, as a file that imports again
    market_deletion   deleting a market with all that it holds

`docs/reference/files.md` has the file formats, and `docs/developing/imports.md` says how to add a kind.
"""
