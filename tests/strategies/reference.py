"""A slow, plain second implementation of the ranking, for the engine to be compared with.

It shares no code with the engine. Everything is a dict, and an absent key or None means unknown:

    home      the home fields, plus `priority`, `dated` (a list), `blocked` (a set of nights),
              `minimums` (night -> shortest stay) and `last_night`
    dated     `priority`, `set_at`, and any of `first_day`, `last_day`, `first_night`, `last_night`
    market    `centre`, `time_zone`, `currency`
    search    `now`, `centre` or `market`, one of `radius`, `box`, `polygon`, and the filters
"""

import math
import re
import unicodedata
from datetime import timedelta
from zoneinfo import ZoneInfo

from geopy.distance import great_circle

EARTH_RADIUS_KM = 6371.0087714
RINGS = {
    "onion": [(0.25, 3), (5, 10), (10, 10), (15, 10)],
    "onion-classic": [(5, 10), (10, 10), (15, 10)],
}
STRATEGIES = [
    "distance",
    "capacity",
    "bedrooms",
    "price",
    "price-high",
    "newest",
    "reviews",
    "priority",
    *RINGS,
]


def miles(here, there):
    return round(great_circle(here, there, radius=EARTH_RADIUS_KM).miles, 9)


def market_of(search, markets):
    if search.get("market"):
        return search["market"]
    return min(markets, key=lambda name: (miles(search["centre"], markets[name]["centre"]), name))


def nights_of(search):
    if not search.get("check_in"):
        return []
    count = (search["check_out"] - search["check_in"]).days
    return [search["check_in"] + timedelta(days=offset) for offset in range(count)]


def in_box(home, box):
    south, west, north, east = box
    if not south <= home["latitude"] <= north:
        return False
    if west <= east:
        return west <= home["longitude"] <= east
    return home["longitude"] >= west or home["longitude"] <= east


def in_polygon(home, corners):
    """Count the sides that a ray due east crosses. No side is longer than 180 degrees."""
    start = corners[0][1]

    def east_of_start(longitude):
        return (longitude - start + 180) % 360 - 180

    y, x = home["latitude"], east_of_start(home["longitude"])
    points = [(latitude, east_of_start(longitude)) for latitude, longitude in corners]
    crossings = 0
    for (y1, x1), (y2, x2) in zip(points, points[1:] + points[:1], strict=True):
        if (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1):
            crossings += 1
    return crossings % 2 == 1


def in_area(home, search):
    if search.get("box"):
        return in_box(home, search["box"])
    if search.get("polygon"):
        return in_polygon(home, search["polygon"])
    if search.get("centre") is None and search.get("radius") is None:
        return home["market"] == search["market"]
    return home["miles"] <= search.get("radius", 15)


def can_stay(home, nights):
    if any(night in home.get("blocked", ()) for night in nights):
        return False
    if home.get("last_night") and nights[-1] > home["last_night"]:
        return False
    shortest = home.get("minimums", {}).get(nights[0]) or home.get("min_nights") or 1
    return len(nights) >= shortest


def words(text):
    letters = unicodedata.normalize("NFKD", text.casefold())
    return set(re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c))))


def same_text(one, other):
    return one is not None and one.casefold() == other.casefold()


def at_least(value, floor):
    return value is not None and value >= floor


def passes(home, search):
    tags = home.get("tags") or ()
    price = home["comparable_price"]
    checks = {
        "guests": lambda guests: guests == 1 or at_least(home.get("capacity"), guests),
        "bedrooms": lambda bedrooms: at_least(home.get("bedrooms"), bedrooms),
        "min_price": lambda floor: at_least(price, floor),
        "max_price": lambda ceiling: price is not None and price <= ceiling,
        "home_type": lambda kind: same_text(home.get("home_type"), kind),
        "gender": lambda gender: same_text(home.get("gender"), gender),
        "tags": lambda wanted: all(any(same_text(tag, one) for tag in tags) for one in wanted),
        "keyword": lambda text: words(text) <= words(" ".join([home.get("name") or "", *tags])),
        "check_in": lambda _: can_stay(home, nights_of(search)),
    }
    return (
        home.get("active", True)
        and in_area(home, search)
        and all(check(search[key]) for key, check in checks.items() if search.get(key) is not None)
    )


def between(day, first, last):
    return (first is None or first <= day) and (last is None or day <= last)


def priority_of(home, search, markets):
    today = search["now"].astimezone(ZoneInfo(markets[home["market"]]["time_zone"])).date()
    applying = []
    for dated in home.get("dated", ()):
        first, last = dated.get("first_night"), dated.get("last_night")
        covers_stay = (first is None and last is None) or any(
            between(night, first, last) for night in nights_of(search)
        )
        if covers_stay and between(today, dated.get("first_day"), dated.get("last_day")):
            applying.append(dated)
    if applying:
        return max(applying, key=lambda dated: dated["set_at"])["priority"]
    return home.get("priority", 50)


def good_reviews(home):
    if home.get("five_star_reviews") is not None:
        return home["five_star_reviews"]
    if home.get("reviews") is None or not home.get("rating"):
        return None
    return home["reviews"] * max(0, home["rating"] - 4)


def score_of(home, search, markets):
    points = priority_of(home, search, markets)
    if home.get("capacity") is not None:
        useful = 2 * search["guests"] if search.get("guests") else 16
        points += 25 * min(home["capacity"], 16, useful) / 16
    if good_reviews(home) is not None:
        points += 7.5 * math.log10(1 + min(good_reviews(home), 99))
    return points + 10 * 0.5 ** ((home["miles"] / 5) ** 2)


def lowest_first(value):
    return (1, 0) if value is None else (0, round(value, 9))


def highest_first(value):
    return lowest_first(None if value is None else -value)


def sort_key(home, strategy):
    stars = math.floor(home["rating"] * 2 + 0.5) / 2 if home.get("rating") else None
    listed = home["listed_on"].toordinal() if home.get("listed_on") else None
    leading = {
        "distance": (),
        "capacity": highest_first(home.get("capacity")),
        "bedrooms": highest_first(home.get("bedrooms")),
        "price": lowest_first(home["comparable_price"]),
        "price-high": highest_first(home["comparable_price"]),
        "newest": highest_first(listed),
        "reviews": highest_first(stars) + highest_first(good_reviews(home)),
    }
    return (*leading.get(strategy, highest_first(home["score"])), home["miles"], home["id"])


def in_rings(ordered, rings, outside_take=10):
    queues = [[] for _ in range(len(rings) + 1)]
    for home in ordered:
        queues[sum(home["miles"] > edge for edge, _ in rings)].append(home)
    takes = [take for _, take in rings] + [outside_take]
    placed = []
    while any(queues):
        for queue, take in zip(queues, takes, strict=True):
            placed += queue[:take]
            del queue[:take]
    return placed


def results(homes, markets, search):
    """The homes that the search finds, in no order, each with its `miles` and `score`."""
    market = markets[market_of(search, markets)]
    centre = search.get("centre") or market["centre"]
    found = []
    for stored in homes:
        home = dict(stored, miles=miles(centre, (stored["latitude"], stored["longitude"])))
        same_currency = markets[home["market"]]["currency"] == market["currency"]
        home["comparable_price"] = home.get("price") if same_currency else None
        if passes(home, search):
            found.append(dict(home, score=score_of(home, search, markets)))
    return found


def in_order(found, strategy):
    ordered = sorted(found, key=lambda home: sort_key(home, strategy))
    return in_rings(ordered, RINGS[strategy]) if strategy in RINGS else ordered
