"""A/B tests: setting them up, and reading them out in a way that daily looks cannot fool.

`rankdesk.catalog.experiments` assigns visitors. Here `tallies` has Postgres sum by visitor, `sequential` is
the statistical method, `verdicts` applies it, and `readouts` puts the whole together.
"""
