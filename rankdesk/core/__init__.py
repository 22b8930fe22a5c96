"""What every layer needs: errors, settings, roles, logging, shared statistics and the database connection."""
