"""Accounts and authentication: passwords, single sign-on, sessions and rate limits."""
