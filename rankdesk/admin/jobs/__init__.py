"""The scheduled jobs, the registry of all tasks, and the worker's process."""
