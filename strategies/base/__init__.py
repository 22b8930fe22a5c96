"""The value types and helpers that all of the engine uses: arrays, fields, geometry and markets."""
