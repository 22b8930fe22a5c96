"""Clusters all of a search's results into map markers for one zoom."""

from typing import Any

import numpy as np

from rankdesk.search.clusters import NEVER_SHOWN, cluster
from strategies.base.arrays import Ints
from strategies.engine import Ranking

MAX_MARKERS = 2_000


def markers_of(ranking: Ranking, ranks: Ints, zoom: int) -> dict[str, Any]:
    """Build the map markers of a whole order, whose homes have `ranks`.

    If that zoom has too many, they are those of the closest zoom that has not.
    """
    if not ranking.total:
        return {"zoom": zoom, "markers": []}
    homes, market = ranking.catalog.homes, ranking.search.market
    latitudes, longitudes = homes["latitude"].take(ranking.rows), homes["longitude"].take(ranking.rows)
    clusters = cluster(latitudes, longitudes, market.cluster_radius, market.cluster_last_zoom)
    while len((markers := clusters.markers_at(zoom)).starts) > MAX_MARKERS:
        zoom -= 1
    hidden = clusters.first_zooms.copy()
    hidden[markers.starts] = NEVER_SHOWN
    stands_on, best = clusters.homes.take(markers.starts), np.minimum.reduceat(clusters.homes, markers.starts)
    columns = {
        "latitude": latitudes.take(stands_on).tolist(),
        "longitude": longitudes.take(stands_on).tolist(),
        "count": markers.counts.tolist(),
        "home_id": homes["id"].take(ranking.rows.take(best)).tolist(),
        "rank": ranks.take(best).tolist(),
        "splits_at_zoom": [
            None if split_zoom == NEVER_SHOWN else split_zoom
            for split_zoom in np.minimum.reduceat(hidden, markers.starts).tolist()
        ],
    }
    rows = zip(*columns.values(), strict=True)
    return {"zoom": zoom, "markers": [dict(zip(columns, row, strict=True)) for row in rows]}
