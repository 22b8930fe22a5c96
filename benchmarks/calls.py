"""A request to every route of the API, with batches of one item and of the most that is allowed."""

from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from benchmarks.served import Site

MOST_ITEMS, MOST_RERANKED = 1_000, 2_000


def calls(random: Random, site: Site, market: str) -> dict[str, tuple[Any, ...]]:
    """Each call's name, and its path and body. No two calls change the same thing in the same way."""
    member, home = f"member_id=m{random.randrange(100, 400)}", random.choice(site.home_ids)
    first = datetime.now(UTC).date() + timedelta(random.randrange(1, 80))
    stay = {"check_in": str(first), "check_out": str(first + timedelta(3))}
    asked: dict[str, tuple[Any, ...]] = {
        "search": (site.search(),),
        "search, dated": (site.search("".join(f"&{name}={day}" for name, day in stay.items())),),
        "search, 500 homes and markers": (site.search("&page_size=500&cluster_zoom=12&fields=name,price"),),
        "search, a member's": (site.search(f"&strategy=personal&{member}"),),
        "suggest": (f"suggest?q={random.choice('abchlmprs')}",),
        "suggest, a member's": (f"suggest?q={random.choice('abchlmprs')}&{member}",),
        "recommendations": ("recommendations",),
        "recommendations, a member's": (f"recommendations?{member}",),
        "recommendations, like a home": (f"recommendations?home_id={home}",),
        "rerank, 2,000 homes": (
            "rerank",
            {"market": market, "home_ids": random.sample(site.home_ids, MOST_RERANKED)},
        ),
        "erase": ("erase", {"member_id": f"m{random.randrange(2, 100)}"}),
        "health": ("health",),
    }
    for size in (1, MOST_ITEMS):
        ids, new = random.sample(site.home_ids, size), f"{random.random():.12f}"
        spot = {"market": market, **site.centre._asdict()}
        batches = {
            "events": [{"event_id": f"{new}-{one}", "type": "click", "home_id": one} for one in ids],
            "homes, changed": [{"id": one, "price": random.randrange(50, 900)} for one in ids],
            "homes, added": [{"id": f"{new}-{one}", "name": f"Home {new}", **spot} for one in ids],
            "availability": [{"home_id": one, "available": False, **stay} for one in ids],
            "priorities": [{"home_id": one, "score": random.randrange(101)} for one in ids],
        }
        for name, items in batches.items():
            path = name.partition(",")[0]
            body = {"nights" if path == "availability" else path: items}
            asked[f"{name}, {size:,}"] = path, body if path == "events" else body | {"reason": "Timing"}
    return asked
