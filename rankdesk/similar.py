"""Now in `strategies.similar`."""

from strategies.similar import FEWEST, similar_homes, usual_among

__all__ = ["FEWEST", "similar_homes", "usual_among"]
