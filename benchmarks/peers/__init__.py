"""Benchmarks against the peers that a team might use instead: Postgres, DuckDB and OpenSearch."""
