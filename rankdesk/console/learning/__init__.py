"""The Learning page: training, its progress, and reports."""
