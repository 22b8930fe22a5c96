"""Rankdesk side by side with what a team would use instead."""
