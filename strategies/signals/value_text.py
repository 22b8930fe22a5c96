"""Wording that belongs to one of a home's values, whichever signal or sort reads it."""

import numpy as np

from strategies.base.markets import Market
from strategies.base.phrases import count_noun, format_figure
from strategies.candidates import Candidates
from strategies.index.homes import RPV_DAYS
from strategies.values import is_money

# Values that share a heading are reported together: alone, the rating that a home does not use would seem to
# sink it.
VALUE_TOPICS = {"bayesian_rating": "Rating", "external_or_mean_rating": "Rating", "revenue": "Revenue"}
VALUE_TOPICS |= dict.fromkeys(RPV_DAYS, "Revenue per view")


def amount_text(name: str, amount: float, market: Market) -> str:
    """Format an amount of the value `name`, with the market's currency if it is money."""
    return market.format_money(amount) if is_money(name) else format_figure(amount)


def good_reviews_text(home: Candidates) -> str:
    """Say how many five-star reviews a home has, rounding a number that was estimated from its rating."""
    good = float(home.values("good_reviews")[0])
    if np.isnan(good) and home.values("reviews")[0] != 0:
        return "rating unknown, so no reviews count"
    if not good > 0:
        return "no five-star reviews"
    return f"{'' if good.is_integer() else 'about '}{count_noun(max(round(good), 1), 'five-star review')}"
