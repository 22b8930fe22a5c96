"""Compiles strategies to Painless, OpenSearch's script language.

`function_score` keeps 24 bits of a score, refuses a negative one, and has no cap or dated priority. A script
that sorts keeps all 53, so it can compare at 9 decimals as the engine does. A script's text depends only on
the strategy, so a cluster compiles it once. All that a guest gives goes in its `params`.
"""

import re
from functools import lru_cache
from typing import Any

from rankdesk.search.opensearch.documents import (
    DATED_BITS,
    MONEY,
    NUMBERS,
    PER_HOME_DERIVED,
    number_field,
)
from rankdesk.search.opensearch.stay_scripts import STAY_FUNCTIONS, priced_stay_param
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.geo import EARTH_RADIUS_MILES
from strategies.index.catalog import Catalog
from strategies.index.homes import RPV_DAYS
from strategies.index.priorities import UNBOUNDED_DAY
from strategies.relevance import K1, B
from strategies.search import Search
from strategies.signals.base import BaseSignal
from strategies.signals.painless import PainlessInputs
from strategies.sorts import SORTS
from strategies.strategy import Strategy
from strategies.values import NEUTRAL_RPV, PRIOR_REVIEWS

MILES = "miles(doc, params.lat, params.lon)"
INFINITY = 1e200  # beyond every value, as JSON has no infinity

# Painless functions by name. Each may call those above it.
FUNCTIONS = {
    "value": """
        double value(Map doc, String field) {
          if (!doc.containsKey(field)) return Double.NaN;
          List own = (List) doc.get(field);
          return own.isEmpty() ? Double.NaN : (double) own.get(0);
        }""",
    "known": "double known(double x, double otherwise) { return Double.isFinite(x) ? x : otherwise; }",
    "rounded": "double rounded(double x) { return Math.rint(x * 1e9) / 1e9; }",
    "miles": f"""
        double miles(Map doc, double lat, double lon) {{
          double own = doc['latitude'].value;
          double north = Math.sin(Math.toRadians(own - lat) / 2);
          double east = Math.sin(Math.toRadians((double) doc['longitude'].value - lon) / 2);
          double across = Math.cos(Math.toRadians(own)) * Math.cos(Math.toRadians(lat));
          double chord = Math.sqrt(north * north + across * east * east);
          return {2 * EARTH_RADIUS_MILES!r} * Math.asin(Math.min(1.0, chord));
        }}""",
    "between": "boolean between(double x, List edges) { return x > edges[0] && x <= edges[1]; }",
    "inRange": "boolean inRange(double x, List ends) { return x >= ends[0] && x <= ends[1]; }",
    "part": f"long part(List dated, int at) {{ return (long) dated.get(at) & {2**DATED_BITS - 1}L; }}",
    "priority": f"""
        double priority(Map doc, double now, def stay) {{
          List dated = (List) doc.get('dated');
          for (int at = dated.size() - 5; at >= 0; at -= 5) {{
            long first = part(dated, at + 3), last = part(dated, at + 4);
            boolean covers = stay == null ? first == 0 && last == {UNBOUNDED_DAY}
              : first < stay[1] && stay[0] <= last;
            if (covers && part(dated, at + 1) <= now && now < part(dated, at + 2)) return part(dated, at);
          }}
          return doc['priority'].value;
        }}""",
    "rpv": f"""
        double rpv(Map doc, String field, double now) {{
          return value(doc, 'rpv_until') <= now ? {NEUTRAL_RPV} : known(value(doc, field), {NEUTRAL_RPV});
        }}""",
    "mean": """
        double mean(Map doc, Map means) {
          return (double) means.getOrDefault(Long.toString(doc['market'].value), Double.NaN);
        }""",
    **STAY_FUNCTIONS,
    "inside": """
        boolean inside(Map doc, List corners, double west, double east) {
          double x = doc['longitude'].value, y = doc['latitude'].value;
          if (x > east) x -= 360;
          if (x < west) x += 360;
          boolean odd = false;
          for (int at = 2; at < corners.size(); at += 2) {
            double y1 = corners[at - 1], y2 = corners[at + 1];
            if (y < Math.min(y1, y2) || y > Math.max(y1, y2)) continue;
            double x1 = corners[at - 2], x2 = corners[at];
            double side = (x2 - x1) * (y - y1) - (x - x1) * (y2 - y1);
            if (side == 0 && x >= Math.min(x1, x2) && x <= Math.max(x1, x2)) return true;
            if ((y1 > y) != (y2 > y) && (side > 0) == (y2 > y1)) odd = !odd;
          }
          return odd;
        }""",
}
# BM25 of the keyword. `usual_length` is the average document length, and `rarities` holds each word's IDF.
BM25_SCRIPT = " ".join(
    f"""
    double damping = doc['word_count'].value * {K1 * B!r} / params.usual_length + {K1 * (1 - B)!r}, total = 0;
    for (def word : params.rarities.entrySet()) {{
      double times = termFreq('words', (String) word.getKey());
      total += word.getValue() * times / (times + damping);
    }}
    return total;""".split()
)
_MEAN, _REVIEWS = "mean(doc, params.mean_ratings)", "value(doc, 'reviews')"
# Expressions for the values that depend on a market's mean rating, and so are not in a home's document.
MARKET_VALUE_SCRIPTS = {
    "bayesian_rating": (
        f"(({PRIOR_REVIEWS} * {_MEAN} + {_REVIEWS} * value(doc, 'rating')) / ({PRIOR_REVIEWS} + {_REVIEWS}))"
    ),
    "external_or_mean_rating": f"known(value(doc, 'external_rating'), {_MEAN})",
}


def script(expression: str, params: dict[str, Any]) -> dict[str, Any]:
    """Make a script of an expression, with the functions that it calls and the `params` that it reads."""
    source, names = _link_source(expression)
    return {"source": source, "params": {name: params[name] for name in names}}


@lru_cache(1024)
def _link_source(expression: str) -> tuple[str, tuple[str, ...]]:
    """Return an expression's source with the functions that it calls, and the names of its parameters."""
    source = f"return {expression};"
    for name, function in reversed(FUNCTIONS.items()):
        if re.search(rf"\b{name}\(", source):
            source = f"{' '.join(function.split())} {source}"
    return source, tuple(dict.fromkeys(re.findall(r"params\.(\w+)", source)))


def price_params(search: Search, catalog: Catalog) -> dict[str, Any]:
    """Return the `params` that the price's expression reads. Of the catalog, only the markets are read."""
    return {
        "price_field": number_field("price", search.market.currency),
        "priced_stay": priced_stay_param(search, catalog),
    }


def unsupported_signals(strategy: Strategy) -> list[str]:
    """Return the labels of the signals that OpenSearch cannot run."""
    return [signal.label for signal in strategy.signals if not _has_script(signal)]


@lru_cache(1024)
def sort_keys(strategy: Strategy, is_multiplied: bool) -> tuple[tuple[str, str], ...]:
    """Return the sort's expressions and directions, the most significant first. The last is the distance.

    With `is_multiplied`, the score is multiplied by the query's `_score`, which is the keyword's BM25.
    """
    if strategy.sort:
        sort = SORTS[strategy.sort]
        keys = [value_key(name, "desc" if sort.highest_first else "asc") for name in sort.values]
    else:
        total = " + ".join(_points(signal) for signal in strategy.signals)
        keys = [(f"({total}) * _score" if is_multiplied else total, "desc")]
    return tuple((f"rounded({key})", order) for key, order in (*keys, (MILES, "asc")))


def value_key(name: str, order: str) -> tuple[str, str]:
    """Return the expression and direction that sort by a value, with unknown ones last."""
    return f"known({value_expression(name)}, {INFINITY if order == 'asc' else -INFINITY})", order


def script_sort(key: str, order: str, params: dict[str, Any]) -> dict[str, Any]:
    """Make an entry of a request's `sort` from an expression and a direction."""
    return {"_script": {"type": "number", "order": order, "script": script(key, params)}}


def _has_value(name: str) -> bool:
    return name in (*NUMBERS, *PER_HOME_DERIVED, *MARKET_VALUE_SCRIPTS) or name.startswith(ATTRIBUTE_PREFIX)


def value_expression(name: str) -> str:
    """Write the expression for one of a home's values, which is NaN where it is unknown."""
    if name in RPV_DAYS:
        return f"rpv(doc, '{name}', params.now)"
    if name == "price":
        return "price(doc, params.price_field, params.priced_stay)"
    if name in MONEY:
        return f"value(doc, params.{name}_field)"
    return MARKET_VALUE_SCRIPTS.get(name) or f"value(doc, '{number_field(name)}')"


INPUTS = PainlessInputs(
    value=value_expression,
    miles=MILES,
    priority="priority(doc, params.now, params.stay)",
    guests="params.guests",
    today="params.today",
)


@lru_cache(1024)
def _has_script(signal: BaseSignal) -> bool:
    is_own = "painless" in vars(type(signal))  # an inherited script would give the parent's points
    return is_own and all(map(_has_value, signal.reads)) and signal.painless(INPUTS) is not None


def _points(signal: BaseSignal) -> str:
    """Write a signal's points. A missing value adds nothing, and nor does a curve where it is undefined."""
    return f"known({signal.painless(INPUTS)}, 0.0)"
