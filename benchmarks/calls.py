"""A request to every route of the API, with batches of one item and of the maximum size."""

from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from benchmarks.served import Site

MAX_BATCH, MAX_RERANKED = 1_000, 2_000


def api_requests(random: Random, site: Site, market: str) -> dict[str, tuple[Any, ...]]:
    """Return each request's path and any body, by name. No two requests make the same change."""
    member, home = f"member_id=m{random.randrange(100, 400)}", random.choice(site.home_ids)
    first = datetime.now(UTC).date() + timedelta(random.randrange(1, 80))
    stay = {"check_in": str(first), "check_out": str(first + timedelta(3))}
    requests: dict[str, tuple[Any, ...]] = {
        "search": (site.search_path(),),
        "search, dated": (site.search_path("".join(f"&{name}={day}" for name, day in stay.items())),),
        "search, 500 homes and markers": (
            site.search_path("&page_size=500&cluster_zoom=12&fields=name,price"),
        ),
        "search, a member's": (site.search_path(f"&strategy=personal&{member}"),),
        "suggest": (f"suggest?q={random.choice('abchlmprs')}",),
        "suggest, a member's": (f"suggest?q={random.choice('abchlmprs')}&{member}",),
        "recommendations": ("recommendations",),
        "recommendations, a member's": (f"recommendations?{member}",),
        "recommendations, like a home": (f"recommendations?home_id={home}",),
        "rerank, 2,000 homes": (
            "rerank",
            {"market": market, "home_ids": random.sample(site.home_ids, MAX_RERANKED)},
        ),
        "erase": ("erase", {"member_id": f"m{random.randrange(2, 100)}"}),
        "health": ("health",),
    }
    for size in (1, MAX_BATCH):
        ids, unique = random.sample(site.home_ids, size), f"{random.random():.12f}"
        location = {"market": market, **site.centre._asdict()}
        batches = {
            "events": [
                {"event_id": f"{unique}-{home_id}", "type": "click", "home_id": home_id} for home_id in ids
            ],
            "homes, changed": [{"id": home_id, "price": random.randrange(50, 900)} for home_id in ids],
            "homes, added": [
                {"id": f"{unique}-{home_id}", "name": f"Home {unique}", **location} for home_id in ids
            ],
            "availability": [{"home_id": home_id, "available": False, **stay} for home_id in ids],
            "priorities": [{"home_id": home_id, "score": random.randrange(101)} for home_id in ids],
        }
        for name, items in batches.items():
            path = name.partition(",")[0]
            body = {"nights" if path == "availability" else path: items}
            requests[f"{name}, {size:,}"] = path, body if path == "events" else body | {"reason": "Timing"}
    return requests
