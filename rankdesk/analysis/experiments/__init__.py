"""A/B tests: setting them up, and reading them out with a sequential test that stays valid under peeking.

`store.catalog.experiments` assigns visitors. Here `tallies` has Postgres sum by visitor, `verdicts` applies
the method in `core.sequential`, and `readouts` puts the whole together.
"""
