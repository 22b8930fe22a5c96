"""A slow, plain second implementation of the ranking, for the engine to be compared with.

It shares no code with the engine. Everything is a dict, and an absent key or None means unknown:

    home      the home fields, plus `priority`, `dated` (a list), `blocked` (a set of nights),
              `minimums` (night -> shortest stay), `first_night` and `last_night`; and, which alone
              make no calendar, `maximums`, `prices` (night -> price), `no_arrival`, `no_departure` (sets)
    dated     `priority`, `set_at`, and any of `first_day`, `last_day`, `first_night`, `last_night`
    market    `centre`, `time_zone`, `currency`, `needs_calendar`, `service_fee`
    search    `now`, `centre` or `market`, one of `radius`, `box`, `polygon`, and the filters
"""

import math
import re
import statistics
import unicodedata
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from zoneinfo import ZoneInfo

from geopy.distance import great_circle

EARTH_RADIUS_KM = 6371.0087714
RINGS = {
    "onion": [(0.25, 3), (5, 10), (10, 10), (15, 10)],
    "onion-classic": [(5, 10), (10, 10), (15, 10)],
}
RINGS["balanced"] = RINGS["onion"]
STRATEGIES = [
    "distance",
    "capacity",
    "bedrooms",
    "price",
    "price-high",
    "newest",
    "reviews",
    "priority",
    "revenue",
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


def can_stay(home, search, markets):
    nights, zone = nights_of(search), markets[market_of(search, markets)]["time_zone"]
    if nights[0] < search["now"].astimezone(ZoneInfo(zone)).date():
        return False
    has_calendar = any(key in home for key in ("blocked", "minimums", "last_night"))
    if markets[home["market"]].get("needs_calendar") and not has_calendar:
        return False
    if any(night in home.get("blocked", ()) for night in nights):
        return False
    first, last = home.get("first_night"), home.get("last_night")
    if last and not all(between(night, first, last) for night in nights):
        return False
    shortest = home.get("minimums", {}).get(nights[0]) or home.get("min_nights") or 1
    longest = home.get("maximums", {}).get(nights[0]) or home.get("max_nights") or len(nights)
    return (
        shortest <= len(nights) <= longest
        and search["check_in"] not in home.get("no_arrival", ())
        and search["check_out"] not in home.get("no_departure", ())
    )


def offered_stay(home, search, markets):
    """The search with the nearest dates that the home can be booked on, or None."""
    for days in range(search.get("flex_days", 0) + 1):
        for move in (timedelta(-days), timedelta(days)):
            moved = search | {name: search[name] + move for name in ("check_in", "check_out")}
            if can_stay(home, moved, markets):
                return moved
    return None


def total_price(home, search, market):
    """In exact decimals, or None if a night has no price."""

    def exact(number):
        return Decimal(str(number or 0))

    prices = [home.get("prices", {}).get(night, home.get("price") or None) for night in nights_of(search)]
    if None in prices:
        return None
    total = sum(map(exact, prices))
    if len(prices) >= 28:
        total *= 1 - exact(home.get("monthly_discount")) / 100
    elif len(prices) >= 7:
        total *= 1 - exact(home.get("weekly_discount")) / 100
    if home.get("guests_included") is not None:
        extra_guests = max(0, search.get("guests", 1) - home["guests_included"])
        total += exact(home.get("extra_guest_fee")) * extra_guests * len(prices)
    total = (total + exact(home.get("cleaning_fee"))) * (1 + exact(market.get("service_fee")) / 100)
    smallest = {"JPY": "1", "KWD": "0.001"}.get(market["currency"], "0.01")
    return total.quantize(Decimal(smallest), ROUND_HALF_UP)


def word_list(text):
    parted = re.sub("[™℠\u200b\u02b9\u02bb\u02bc]", " ", text)
    seen = "".join(c for c in parted if unicodedata.category(c) != "Cf" and not "\ufe00" <= c <= "\ufe0f")
    letters = unicodedata.normalize("NFKD", seen.casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def words(text):
    return set(word_list(text))


def text_of(home):
    return word_list(" ".join([home.get("name") or "", *(home.get("tags") or ())]))


def same_text(one, other):
    return one is not None and one.casefold() == other.casefold()


def at_least(value, floor):
    return value is not None and value >= floor


def passes(home, search, markets):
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
        "keyword": lambda text: words(text) <= set(text_of(home)),
        "check_in": lambda _: home["stay"] is not None,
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


def revenue_score(home, mean):
    def logged(value, factor, weight):
        return weight * math.log10(1 + factor * (value or 0))

    reviews, rating = home.get("reviews") or 0, home.get("rating")
    if reviews >= 5:
        stars = (5 * mean + reviews * rating) / (5 + reviews) if rating and mean else 0
    else:
        stars = home.get("external_rating") or mean or 0
    points = logged(home["comparable_revenue"], 0.0001, 200) + logged(home.get("bookings"), 0.001, 100)
    points += logged(reviews, 0.1, 150) + 50 * stars + logged(home.get("favorites"), 0.5, 50)
    for name, weight in (("rpv_1d", 75), ("rpv_7d", 45), ("rpv_30d", 30)):
        points += weight * (1 if home.get(name) is None else min(home[name], 5))
    return points + 150 * 0.5 ** ((home["miles"] / 5) ** 2)


def relevance_among(homes, keyword):
    texts = [text_of(home) for home in homes]
    usual = sum(map(len, texts)) / len(texts) if any(texts) else 1
    having = {word: sum(word in text for text in texts) for word in words(keyword)}

    def relevance(home):
        text = text_of(home)
        return sum(
            math.log(1 + (len(texts) - homes + 0.5) / (homes + 0.5))
            * text.count(word)
            / (text.count(word) + 1.2 * (0.25 + 0.75 * len(text) / usual))
            for word, homes in having.items()
        )

    return relevance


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
        "revenue": highest_first(home["revenue_score"]),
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
    active = {name: [h for h in homes if h["market"] == name and h.get("active", True)] for name in markets}
    ratings = {name: [home["rating"] for home in own if home.get("rating")] for name, own in active.items()}
    means = {name: statistics.fmean(own) if own else None for name, own in ratings.items()}
    own = active[market_of(search, markets)]
    relevance = relevance_among(own, search["keyword"]) if search.get("keyword") else lambda home: 1
    prices = [home["price"] for home in own if home.get("price") is not None]
    edges = statistics.quantiles(prices, method="inclusive") if len(prices) > 1 else prices * 3
    today = search["now"].astimezone(ZoneInfo(market["time_zone"])).date()
    found = []
    for stored in homes:
        home = dict(stored, miles=miles(centre, (stored["latitude"], stored["longitude"])))
        same_currency = markets[home["market"]]["currency"] == market["currency"]
        price = home.get("price")
        if search.get("check_in"):
            home["stay"] = offered_stay(home, search, markets)
            total = home["total"] = home["stay"] and total_price(home, home["stay"], markets[home["market"]])
            price = None if total is None else float(total / len(nights_of(search)))
        home["comparable_price"] = price = price if same_currency else None
        home["comparable_revenue"] = home.get("revenue") if same_currency else None
        if passes(home, search, markets):
            home["band"] = sum(price > edge for edge in edges) if edges and price is not None else None
            home["is_stale"] = (today - (home.get("confirmed_on") or today)).days > 21
            home["revenue_score"] = revenue_score(home, means[home["market"]]) * relevance(home)
            found.append(dict(home, score=score_of(home, search, markets)))
    return found


def in_order(found, strategy):
    ordered = sorted(found, key=lambda home: sort_key(home, strategy))
    ordered = in_rings(ordered, RINGS[strategy]) if strategy in RINGS else ordered
    if strategy == "balanced":
        return with_other_price(varied(without_reposts([home for home in ordered if not home["is_stale"]])))
    return ordered


def without_reposts(ordered):
    def age(home):
        listed = home["listed_on"].toordinal() if home.get("listed_on") else None
        return lowest_first(listed), highest_first(home.get("reviews")), home["id"]

    def stays(home):
        group = home.get("repost_group")
        return group is None or home is min(
            (one for one in ordered if one.get("repost_group") == group), key=age
        )

    return list(filter(stays, ordered))


def building_of(home):
    if home.get("building"):
        return home["market"], home["building"].casefold()
    return home["latitude"], home["longitude"]


def fits_building(home, others):
    return sum(building_of(one) == building_of(home) for one in others) < 2


def fits_owner(home, others):
    return not home.get("owner_id") or sum(one.get("owner_id") == home["owner_id"] for one in others) < 5


def varied(ordered):
    placed, waiting = [], list(ordered)

    def building(home):
        return len(placed) >= 10 or fits_building(home, placed)

    def owner(home):
        return fits_owner(home, placed)

    while waiting and len(placed) < 50:
        tests = (lambda home: building(home) and owner(home), building, owner, bool)
        placed.append(next(home for test in tests for home in waiting if test(home)))
        waiting.remove(placed[-1])
    return placed + waiting


def with_other_price(ordered):
    bands = {home["band"] for home in ordered[:10]}
    if len(bands) == 1 and None not in bands:
        for place, home in enumerate(ordered):
            is_other = home["band"] is not None and home["band"] not in bands
            if (
                is_other
                and fits_building(home, ordered[:9])
                and (place < 50 or fits_owner(home, ordered[:49]))
            ):
                return [*ordered[:9], home, *ordered[9:place], *ordered[place + 1 :]]
    return ordered
