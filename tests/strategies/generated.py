"""Random markets and searches that are thick with awkward cases. The same seed gives the same ones."""

from datetime import UTC, date, datetime, timedelta

from tests.strategies.builders import spot

# The first market of each is where homes and searches centre. The second is its neighbour, 8 miles east.
PLACES = {
    "inland": ((36.16, -86.78), ("America/Chicago", "USD"), ("America/New_York", "USD")),
    "border": ((47.56, 7.59), ("Europe/Zurich", "CHF"), ("Europe/Berlin", "EUR")),
    "date-line": ((-16.8, 179.97), ("Pacific/Fiji", "FJD"), ("Pacific/Pago_Pago", "USD")),
    "null-island": ((0.0, 0.0), ("UTC", "USD"), ("America/Santiago", "JPY")),
    "north-pole": ((89.95, 15.0), ("Arctic/Longyearbyen", "NOK"), ("America/Nuuk", "NOK")),
    "south-pole": ((-90.0, 0.0), ("Antarctica/Troll", "USD"), ("Pacific/Auckland", "KWD")),
}
# Days on which the clocks change in North America, Europe, and the southern hemisphere.
CLOCK_CHANGES = [date(2026, 3, 8), date(2026, 3, 29), date(2026, 4, 5), date(2026, 10, 25), date(2026, 11, 1)]
TAGS = ["Pool", "Pool table", "Hot tub", "Wifi", "Café nearby"]
NAMES = ["Quiet cabin", "Cabin with POOL", "Loft, café downstairs", "Poolside loft", None]
CHOICES = {
    "name": NAMES,
    "capacity": [None, 1, 2, 2, 4, 6, 16, 20],
    "bedrooms": [None, 0, 1, 2, 5],
    "price": [None, 0, 80, 100, 100, 149.99, 900],
    "rating": [None, 0, 3.2, 4, 4.24, 4.25, 4.6, 4.74, 4.75, 4.9, 5],
    "reviews": [None, 0, 1, 3, 10, 30, 400],
    "five_star_reviews": [None, None, None, 0, 6, 9, 250],
    "home_type": [None, "Entire home", "entire home", "Private room"],
    "gender": [None, "women", "men", "any"],
    "min_nights": [None, 1, 1, 2, 3, 30],
    "max_nights": [None, None, None, 0, 2, 7, 29, 1125],
    "cleaning_fee": [None, 0, 35, 80.5],
    "guests_included": [None, 0, 2, 4],
    "extra_guest_fee": [None, 0, 12.25],
    "weekly_discount": [None, 10, 12.5],
    "monthly_discount": [None, 33, 100],
    "listed_on": [None, date(1969, 7, 1), date(2019, 5, 1), date(2026, 1, 15), date(2026, 1, 16)],
    "revenue": [None, 0, 4_000, 100_000],
    "bookings": [None, 0, 2_000],
    "favorites": [None, 0, 20],
    "external_rating": [None, None, 0, 3.9],
    "rpv_1d": [None, 0, 1.2, 200],
    "rpv_7d": [None, 0.4],
    "rpv_30d": [None, 0.9, 5],
    "building": [None, None, None, "Tower", "TOWER", "Court"],
    "owner_id": [None, "big", "big", "big", "small", *map(str, range(8))],
    "confirmed_on": [None, None, *CLOCK_CHANGES, date(2026, 2, 15), date(2026, 3, 15)],
    "repost_group": [None] * 15 + [0, 1, 2],
    "active": [True] * 12 + [False],
}
FILTERS = {
    "guests": [1, 2, 3, 6],
    "bedrooms": [1, 2],
    "min_price": [0, 100],
    "max_price": [100, 149.99, 500],
    "home_type": ["Entire Home"],
    "gender": ["women"],
    "tags": [("pool",), ("Wifi", "hot tub")],
    "keyword": ["pool", "cafe LOFT", "tub"],
}


class World:
    """Two neighbouring markets with their homes, around a day on which some clocks change."""

    def __init__(self, random, place, size):
        self.random = random
        self.centre, own, other = PLACES[place]
        self.day = random.choice(CLOCK_CHANGES)
        self.markets = {
            name: {"centre": centre, "time_zone": zone, "currency": currency}
            | {"needs_calendar": random.random() < 0.5, "service_fee": random.choice([0, 10, 14.2])}
            for name, centre, (zone, currency) in (
                ("Here", self.centre, own),
                ("Next door", spot(8, 90, self.centre), other),
            )
        }
        self.towers = [self.centre, self.anywhere(0.3), self.anywhere(12)]
        # Ids of mixed length, which sort differently as text and as numbers.
        self.homes = [self.home(str(number)) for number in random.sample(range(20 * size + 20), size)]

    def anywhere(self, within):
        return spot(within * self.random.random(), self.random.uniform(0, 360), self.centre)

    def some_day(self, earliest, latest):
        return self.day + timedelta(days=self.random.randint(earliest, latest))

    def home(self, home_id):
        random = self.random
        spots = [random.choice(self.towers), self.anywhere(0.5), self.anywhere(8), self.anywhere(25)]
        if abs(self.centre[0]) < 80:  # near a pole, geopy cannot place a home on an edge to 9 decimals
            spots.append(spot(random.choice([0.25, 5, 10, 15]), random.uniform(0, 360), self.centre))
        latitude, longitude = random.choice(spots)
        home = {"id": home_id, "latitude": latitude, "longitude": longitude}
        home["market"] = random.choice(["Here", "Here", "Next door"])
        home |= {name: random.choice(values) for name, values in CHOICES.items()}
        home["tags"] = random.sample(TAGS, random.randint(0, 4))
        if random.random() < 0.3:
            home["priority"] = random.choice([0, 49, 50, 80, 100])
        if random.random() < 0.4:
            home["dated"] = [self.dated_priority() for _ in range(random.randint(1, 3))]
        if random.random() < 0.7:
            home["blocked"] = {self.some_day(-5, 140) for _ in range(random.choice([0, 3, 30]))}
            home["minimums"] = {self.some_day(0, 12): random.choice([1, 2, 5]) for _ in range(6)}
            home["last_night"] = random.choice([None, self.some_day(3, 15), self.some_day(60, 150)])
            home["first_night"] = random.choice([None, self.some_day(-5, 0), self.some_day(0, 6)])
        if random.random() < 0.6:
            home |= self.rates()
        return home

    def rates(self):
        random, first = self.random, self.some_day(-5, 8)
        nights = (first + timedelta(after) for after in range(random.choice([0, 4, 25, 130])))
        return {
            "prices": {night: random.choice([60, 100, 100, 149.99, 320.005]) for night in nights},
            "maximums": {self.some_day(0, 12): random.choice([1, 3, 28, 200]) for _ in range(3)},
            "no_arrival": {self.some_day(-3, 15) for _ in range(random.choice([0, 2, 12]))},
            "no_departure": {self.some_day(0, 45) for _ in range(random.choice([0, 5, 30]))},
        }

    def dated_priority(self):
        random = self.random
        dates = {
            "first_day": self.some_day(-2, 1),
            "last_day": self.some_day(-1, 2),
            "first_night": self.some_day(0, 8),
            "last_night": self.some_day(8, 12),
        }
        given = random.sample(list(dates.items()), random.randint(1, 3))
        return {"priority": random.randint(0, 100), "set_at": random.random(), **dict(given)}

    def where(self):
        random = self.random
        centre = random.choice([self.centre, self.anywhere(10)])
        latitude, longitude = centre
        size = random.choice([0.03, 0.1, 0.3])
        width = size if abs(latitude) < 80 else 70

        def corner(north, east):
            return max(-90, min(90, latitude + north * size)), (longitude + east * width + 180) % 360 - 180

        dented = [corner(-1, -1), corner(-0.9, 1), corner(1, 0.9), corner(0.2, 0.1), corner(0.9, -0.8)]
        first = random.randrange(len(dented))
        return random.choice(
            [
                {"centre": centre},
                {"centre": centre, "radius": random.choice([0.25, 5, 40, 7000])},
                {"centre": centre, "market": "Next door"},
                {"market": random.choice(list(self.markets))},
                {"market": "Here", "radius": 10},
                {"centre": centre, "box": (*corner(-1, -1), *corner(1, 1))},
                {"centre": centre, "polygon": dented[first:] + dented[:first]},
            ]
        )

    def search(self):
        random = self.random
        midnight = datetime(self.day.year, self.day.month, self.day.day, tzinfo=UTC)
        search = self.where() | {"now": midnight + timedelta(minutes=30 * random.randint(-30, 80))}
        for name in random.sample(list(FILTERS), random.choice([0, 0, 1, 1, 2])):
            search[name] = random.choice(FILTERS[name])
        if random.random() < 0.5:
            check_in = self.some_day(-1, 12)
            nights = random.choice([1, 2, 3, 3, 6, 7, 27, 28, 100])
            search |= {"check_in": check_in, "check_out": check_in + timedelta(days=nights)}
            if random.random() < 0.4:
                search["flex_days"] = random.choice([1, 3, 7])
        return search
