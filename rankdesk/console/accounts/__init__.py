"""The parts of the Access page: accounts and API keys."""
