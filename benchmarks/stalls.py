"""How long one costly request delays the others on the same worker.

    python -m benchmarks.stalls HOMES.csv [--homes 100000]

The file is the first city. The second is made of its homes, repeated around another centre. One client sends
plain searches of the first city without a pause, while another sends each costly request.
"""

import math
import random
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from benchmarks.served import Client, Site, homes_parser, scratch_site
from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.store.startup import open_desk
from strategies.base.geo import Point
from tests.support.servers import running_api

SECOND_CENTRE = Point(39.74, -104.99)
AROUND_SECOND = f"lat={SECOND_CENTRE.latitude}&lon={SECOND_CENTRE.longitude}"


def add_second_city(site: Site, size: int) -> None:
    with open_desk() as desk:
        homes = desk.snapshot().catalog.homes
        rows = [random.randrange(len(homes)) for _ in range(size)]
        table = {
            "id": [f"second-{number}" for number in range(size)],
            "name": [f"{name} no{number}" for number, name in enumerate(homes["name"][rows])],
            "tags": ["|".join(tags) for tags in homes["tags"][rows]],
            "latitude": [random.gauss(SECOND_CENTRE.latitude, 0.06) for _ in rows],
            "longitude": [random.gauss(SECOND_CENTRE.longitude, 0.06) for _ in rows],
            "view": [random.choice(["lake", "street"]) for _ in rows],
            **{name: homes[name][rows] for name in ("capacity", "price", "area", "home_type")},
        }
        pd.DataFrame(table).to_csv(file := site.folder / "second.csv", index=False)
        import_homes(desk, SYSTEM, file, "Second")


def star_polygon(centre: Point) -> str:
    """Return a polygon of 1,000 corners whose long edges all pass close to its centre."""
    corners = [(0.3 if step % 2 else 0.002, step * math.tau / 1000) for step in range(1000)]
    return ";".join(
        f"{centre.latitude + radius * math.sin(angle):.7f},{centre.longitude + radius * math.cos(angle):.7f}"
        for radius, angle in corners
    )


def costly_requests(site: Site, size: int) -> dict[str, list[tuple[Any, ...]]]:
    """Return each costly case's requests, as a path and any body, by name."""
    second, ids = f"search?{AROUND_SECOND}", [f"second-{n}" for n in random.sample(range(size), 2000)]
    fields = "name,area,latitude,longitude,price,currency,rating,home_type,photo_url"
    many_words = urlencode({"keyword": " ".join(a + b for a in "abcdefghij" for b in "abcdefghij")})
    new = {
        "id": "new",
        "market": "Second",
        "latitude": SECOND_CENTRE.latitude,
        "longitude": SECOND_CENTRE.longitude,
    }
    batch = [{"id": home_id, "tags": [f"tag {n}" for n in range(100)]} for home_id in ids[:999]]
    return {
        "Nothing": [("health",)] * 300,
        "The second city's first keyword": [(f"{second}&keyword=cozy",)],
        "Its first tag": [(f"{second}&tag=wifi",)],
        "Its first attribute": [(f"{second}&attribute=view%3Dlake",)],
        "Its first suggestion": [("suggest?q=co&market=Second",)],
        "Its first recommendation": [("recommendations?home_id=second-1",)],
        "A keyword of 100 words": [(f"{second}&{many_words}",)],
        "A polygon of 1,000 corners": [(f"search?polygon={star_polygon(site.centre)}",)],
        "The same in the second city": [(f"search?polygon={star_polygon(SECOND_CENTRE)}",)],
        "500 homes with fields and markers": [(f"{second}&page_size=500&fields={fields}&cluster_zoom=15",)],
        "Page 2,000": [(f"{second}&page=2000",)],
        "Reranking 2,000 homes": [("rerank", {"market": "Second", "home_ids": ids, "home_type": "x"})],
        "A new home, then a keyword": [("homes", {"homes": [new]}), (f"{second}&keyword=cozy",)],
        "A batch of 1 MB, refused at its end": [("homes", {"homes": [*batch, {"id": "x", "price": "ask"}]})],
        "A body of 100,000 unknown fields": [("rerank", {f"f{n}": 0 for n in range(100_000)})],
        "A body of 300,000 wrong ids": [("rerank", {"market": "Second", "home_ids": [[]] * 300_000})],
        "The API's description": [("../openapi.json",)],
    }


def send(client: Client, requests: list[tuple[Any, ...]], statuses: list[int]) -> None:
    for path, *body in requests:
        if path.startswith("../"):
            client.ask("GET", f"/api/{path.removeprefix('../')}")
        else:
            statuses.append(client.status(path, *body))


def worst_delay(site: Site, client: Client, work: Callable[[], None]) -> float:
    """Return the seconds of the slowest plain search made while `work` runs in a thread."""
    thread, worst = threading.Thread(target=work), 0.0
    thread.start()
    while thread.is_alive():
        began = time.perf_counter()
        client.json(site.search_path())
        worst = max(worst, time.perf_counter() - began)
    return worst


def main() -> None:
    parser = homes_parser(__doc__)
    parser.add_argument("--homes", dest="size", type=int, default=100_000)
    options = parser.parse_args()
    with scratch_site(options.homes) as site:
        add_second_city(site, options.size)
        with running_api(site.folder, RANKDESK_PUBLIC_ATTRIBUTES="view") as api:
            plain, other = Client(api.port, site.token), Client(api.port, site.token)
            for extra_query in ("", "&keyword=cozy", "&tag=wifi", "&attribute=view%3Dlake"):
                plain.json(site.search_path(extra_query))
            print(f"{'Beside':<40}{'Took':>10}{'Slowest other search':>24}  Status")
            for name, requests in costly_requests(site, options.size).items():
                statuses: list[int] = []
                began = time.perf_counter()
                worst = worst_delay(site, plain, partial(send, other, requests, statuses))
                took = time.perf_counter() - began
                print(f"{name:<40}{1000 * took:>7,.0f} ms{1000 * worst:>21,.1f} ms  {set(statuses) or ''}")


if __name__ == "__main__":
    main()
