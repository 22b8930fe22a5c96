"""Rankdesk: a search-ranking console for rental homes."""
