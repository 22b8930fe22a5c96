"""Hooks that lead two in three of Schemathesis's requests to real homes, past the first checks."""

import json
import os
import zlib
from datetime import date, timedelta

import schemathesis

HOME_IDS = json.loads(os.environ["HOME_IDS"])
DATES = ("live_from", "live_until", "stay_from", "stay_until")


@schemathesis.hook
def before_call(context, case, kwargs):
    luck = zlib.crc32(ascii((case.query, case.body)).encode())
    if luck % 3 == 0:
        return
    given = case.query if case.method == "GET" else case.body
    if not isinstance(given, dict):
        return
    if case.path.endswith(("search", "rerank", "suggest", "recommendations")):
        _steer_search(given, luck)
    for batch in ("homes", "nights", "priorities", "events"):
        for place, item in enumerate(given[batch] if isinstance(given.get(batch), list) else ()):
            if isinstance(item, dict):
                _steer_item(batch, item, luck + place)


def _steer_search(search, luck):
    for name in ("place", "strategy", "cursor", "area", "attributes", "box", "polygon", "max_price"):
        search.pop(name, None)
    search["market"] = "Nashville"
    if luck % 2 or None in (search.get("lat"), search.get("lon")):
        search |= {"lat": 36.16, "lon": -86.78}
    if search.keys() & {"check_in", "check_out"}:
        search |= _stay(luck)
    if "home_id" in search:
        search["home_id"] = HOME_IDS[0]
    if isinstance(search.get("home_ids"), list):
        search["home_ids"] += HOME_IDS


def _steer_item(batch, item, luck):
    home_id = HOME_IDS[luck % len(HOME_IDS)]
    if batch == "homes":
        item |= {"market": "Nashville"} | (
            {"id": home_id} if luck % 2 else {"latitude": 36.1, "longitude": -86.7}
        )
    elif batch == "events":
        if item.get("type") != "booking":
            item["revenue"] = None
        if item.get("type") not in ("booking", "cancellation"):
            item["booking_id"] = None
    else:
        item |= {"home_id": home_id} | (_stay(luck) if batch == "nights" else {})
        for name in item.keys() & set(DATES):
            item[name] = _stay(luck)["check_in" if name.endswith("from") else "check_out"]


def _stay(luck):
    first = date(2000, 1, 1) + timedelta(luck % 35_000)
    return {"check_in": str(first), "check_out": str(first + timedelta(1 + luck % 1125))}
