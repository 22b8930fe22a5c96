"""The OpenSearch backend: an index kept current, and queries compiled from the same strategy data."""
