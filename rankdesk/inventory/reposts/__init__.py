"""Homes that are listed more than once. `docs/guides/reposts.md` says what counts as a copy.

`addresses` and `pictures` tell what is the same, `matching` decides who is a copy of whom, and `storing`
keeps the result true within every write that could change it. The page rule reads it as `repost_group`.
"""
