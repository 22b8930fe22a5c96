"""The Data health page: data quality checks, and duplicate listings (re-posts)."""
