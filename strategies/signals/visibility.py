"""Which of a home's values an owner may see compared with other homes'."""

from strategies.base.fields import FIELDS
from strategies.index.homes import RPV_DAYS

# What guests can see of any home. Comparing any other value would give away a neighbour's.
PUBLIC_VALUES = frozenset(
    {name for name, field in FIELDS.items() if field.visibility != "staff"}
    | {"stars", "good_reviews", "bayesian_rating", "external_or_mean_rating"}
)
# How a home has done. An owner is told how theirs compares with the whole market, and no figure.
TRACK_RECORD = frozenset({"revenue", "bookings", "favorites", *RPV_DAYS})
