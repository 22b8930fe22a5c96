"""Running Rankdesk: accounts, API keys, scheduled jobs, backups and the demo."""
