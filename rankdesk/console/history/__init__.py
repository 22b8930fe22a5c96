"""The History page, which shows the audit log and undoes changes."""
