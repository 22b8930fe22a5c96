"""Detect re-posts: homes that are listed more than once. `docs/guides/reposts.md` says what counts as a copy.

`addresses` normalises addresses and `pictures` groups similar photos. `matching` decides who is a copy of
whom, `storage` updates the result within every write that could change it, and `matches` shows it to staff.
The page rule reads it as `repost_group`.
"""
