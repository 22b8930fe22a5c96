"""Reading GeoJSON: a file's features, and its points as the rows of a table."""

import json
from pathlib import Path
from typing import Any

from rankdesk.core.errors import RankdeskError
from rankdesk.core.spreadsheets import format_cell_number
from rankdesk.ingest.parsing import files, limits
from rankdesk.ingest.parsing.headers import header_key

# Mapping programs number their features, so this column is the home's id only if no property is.
FEATURE_ID = "feature id"
COORDINATES = ("longitude", "latitude")  # in GeoJSON's order


def read_features(path: Path) -> list[dict[str, Any]]:
    """Return the features of a FeatureCollection, a single Feature or a bare list. There is at least one."""
    with files.open_unpacked(path) as stream:
        content = stream.read(limits.OUTLINE_BYTES + 1)
    limits.require_at_most(len(content), limits.OUTLINE_BYTES, "bytes of GeoJSON")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise RankdeskError(f"{path.name} is not GeoJSON: {error}.") from None
    if isinstance(document, dict):
        document = [document] if document.get("type") == "Feature" else document.get("features")
    if not (
        isinstance(document, list) and document and all(isinstance(feature, dict) for feature in document)
    ):
        raise RankdeskError(f"{path.name} holds no GeoJSON features. Save it as a FeatureCollection.")
    return document


def point_rows(path: Path) -> list[list[str]]:
    """Return a header and one row for each of a file's features, with a column for each property.

    A feature that is not a point has no coordinates, unless its properties give them.
    """
    features = read_features(path)
    points = list(map(_point_coordinates, features))
    if not any(points):
        raise RankdeskError(f"{path.name} is GeoJSON with no points. Import outlines as areas.")
    records = []
    for feature, point in zip(features, points, strict=True):
        properties = feature.get("properties")
        record = {
            header_key(name) if header_key(name) in ("id", *COORDINATES) else name: value
            for name, value in (properties.items() if isinstance(properties, dict) else ())
        }
        if "id" in feature:
            record[FEATURE_ID] = feature["id"]
        records.append(record | point)
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.require_at_most(len(names), limits.COLUMNS, "properties")
    limits.require_at_most(len(names) * len(records), limits.SHEET_CELLS, "values, empty ones included")
    return [names, *([_format_cell(record.get(name)) for name in names] for record in records)]


def _point_coordinates(feature: dict[str, Any]) -> dict[str, Any]:
    match feature.get("geometry"):
        case {"type": "Point", "coordinates": [east, north, *_]}:
            return dict(zip(COORDINATES, (east, north), strict=True))
        case {"type": "MultiPoint", "coordinates": [[east, north, *_]]}:
            return dict(zip(COORDINATES, (east, north), strict=True))
    return {}


def _format_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return format_cell_number(value)
    # JSON can hold a lone surrogate, which UTF-8 cannot encode.
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode("utf-8", "replace").decode()
