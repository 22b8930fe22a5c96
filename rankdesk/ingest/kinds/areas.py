"""Importing the outlines of a market's areas from GeoJSON."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import AreaRow, HomeRow, MarketRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.locks import Lock
from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.ingest.known_homes import refuse_demo
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.bad_rows import open_bad_rows_file, unused_bad_rows_path
from rankdesk.ingest.parsing.columns import Texts
from rankdesk.ingest.parsing.geojson import read_features
from rankdesk.ingest.parsing.headers import header_key
from rankdesk.ingest.parsing.texts import normalize_cells, read_code
from rankdesk.ingest.pipeline import ACTION, conclude, run_import
from rankdesk.ingest.report import BadRowsError, Fault, Listing, NoMarketError, Problem, Report
from rankdesk.inventory.markets import existing_market
from rankdesk.inventory.places.lookup import FAR_MILES
from rankdesk.store.desk import BulkWrite, Desk
from strategies.base.geo import Point, miles_to
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.text import fold

NAME_KEYS = (
    "area",
    "neighbourhood",
    "neighborhood",
    "name",
    "district",
    "zipcode",
    "zip",
    "postcode",
    "code",
)


class WhichPropertyError(RankdeskError):
    """The user must say which property of the GeoJSON features holds the areas' names."""

    def __init__(self, path: Path, properties: list[str]) -> None:
        has = f"They have: {', '.join(properties[:40])}." if properties else "They have no properties at all."
        super().__init__(
            f"Say which property names the areas in {path.name}{command_hint('--column name=PROPERTY')}. "
            f"{has}"
        )
        self.properties = properties


def import_areas(
    desk: Desk, actor: Actor, path: Path, market: str | None = None, options: Options = DEFAULTS
) -> Report:
    """Add or replace outlines by the area's name. Areas that staff renamed keep their names."""
    actor.require_write(ACTION)
    options.progress("Reading outlines", 0)
    features = read_features(path)
    limits.require_at_most(len(features), limits.AREAS, "areas")
    bad_rows_file = cache(lambda: options.bad_rows or unused_bad_rows_path(path, ".geojson"))

    def work(write: BulkWrite) -> Report:
        market_row = _target_market(write.session, market)
        codes = set(
            filter(
                None,
                write.session.scalars(select(HomeRow.area).filter_by(market_id=market_row.id).distinct()),
            )
        )
        key = _name_property(path, features, codes, options)
        code_by_folded = {fold(code): code for code in codes}
        parts: defaultdict[str, list[shapely.Geometry]] = defaultdict(list)
        faults: defaultdict[str, list[Fault]] = defaultdict(list)
        for number, (feature, name) in enumerate(zip(features, _area_names(features, key), strict=True), 1):
            outline = (
                _outline(feature, market_row)
                if 0 < len(name) <= limits.CODE_LENGTH
                else "is not a usable name"
            )
            if isinstance(outline, str):
                faults[outline].append(Fault(number, key, name[:60], outline, "Feature"))
            else:
                parts[code_by_folded.get(fold(name), name)].append(outline)
        problems = [Problem(key, cause, None, len(group), group[:5]) for cause, group in faults.items()]
        bad = sorted(fault.row for group in faults.values() for fault in group)
        if bad and not (options.skip_bad_rows and parts):
            raise BadRowsError(path.name, len(bad), len(features), problems, "feature")

        options.progress("Storing outlines", 0.8)
        verdicts = _store(
            write, market_row, {code: shapely.union_all(shapes).wkb for code, shapes in parts.items()}
        )
        report = Report(
            subject=f"{count_noun(len(parts), 'area')} into {market_row.name}",
            counts={verdict: len(names) for verdict, names in verdicts.items()},
            markets=[market_row.name],
            listings=[
                Listing(
                    verdict.capitalize(),
                    len(verdicts[verdict]),
                    [{"Area": name} for name in verdicts[verdict]],
                )
                for verdict in ("added", "changed")
            ],
            kind="areas",
            file=path.name,
            dry_run=options.dry_run,
            rows=len(features),
            read_as=f"GeoJSON, with each area named by its property “{key}”",
            skipped=len(bad),
            problems=problems,
        )
        if unoutlined := sorted(codes - parts.keys()):
            shown = join_with_and(
                [*unoutlined[:5], f"{len(unoutlined) - 5:,} more"] if len(unoutlined) > 5 else unoutlined
            )
            report.notes.append(f"The file has no outline for these areas of the homes: {shown}.")
        if bad and (options.bad_rows or not options.dry_run):
            target = bad_rows_file()
            with open_bad_rows_file(target, path, "utf-8") as file:
                json.dump(
                    {"type": "FeatureCollection", "features": [features[number - 1] for number in bad]}, file
                )
            report.bad_rows_file = str(target)
        conclude(write, report)
        return report

    return run_import(desk, actor, options, [Lock.HOMES], work)


def _target_market(session: Session, name: str | None) -> MarketRow:
    """Return the named market or, without a name, the only one. The demo is refused."""
    if name is None:
        markets = list(session.scalars(select(MarketRow)))
        if len(markets) != 1:
            raise NoMarketError("areas")
    market = markets[0] if name is None else existing_market(session, name)
    refuse_demo([market])
    return market


def _properties(feature: dict[str, Any]) -> dict[str, Any]:
    properties = feature.get("properties")
    return properties if isinstance(properties, dict) else {}


def _area_names(features: list[dict[str, Any]], key: str) -> list[str]:
    """Return each feature's name, parsed like the area column of homes so that the two match."""
    values = (_properties(feature).get(key) for feature in features)
    cells = Texts.from_list(
        ["" if value is None else str(value).encode("utf-8", "replace").decode() for value in values]
    )
    names = read_code(cells.with_distinct(normalize_cells(cells.distinct))).values
    assert isinstance(names, Texts)
    return [names[row] for row in range(len(features))]


def _name_property(path: Path, features: list[dict[str, Any]], codes: set[str], options: Options) -> str:
    """Return the property that names the areas.

    It is the one that the user chose, else the one that matches most of the homes' areas, else the only one,
    else one of `NAME_KEYS`.
    """
    keys = list(dict.fromkeys(key for feature in features for key in _properties(feature)))[: limits.COLUMNS]
    if options.columns:
        if options.columns.keys() - {"name", "area"}:
            raise RankdeskError("The only field of an areas file is name.")
        wanted = [header_key(next(iter(options.columns.values())))]
    else:
        folded = set(map(fold, codes))
        matches = {key: len(folded.intersection(map(fold, _area_names(features, key)))) for key in keys}
        if any(matches.values()):
            return max(keys, key=matches.__getitem__)
        if len(keys) == 1:
            return keys[0]
        wanted = list(NAME_KEYS)
    for wanted_key in wanted:
        for key in keys:
            if header_key(key) == wanted_key:
                return key
    raise WhichPropertyError(path, keys)


def _outline(feature: dict[str, Any], market: MarketRow) -> shapely.Geometry | str:
    """Return a feature's outline, repaired if need be, or the cause of its fault as text."""
    try:
        with np.errstate(invalid="ignore"):  # NaN is refused below
            shape = shapely.force_2d(shapely.geometry.shape(feature["geometry"]))
    except (shapely.errors.ShapelyError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return "has no outline that can be read"
    if not (np.abs(shapely.get_coordinates(shape)) <= 180).all():
        return "is not in longitude and latitude; save the file in WGS 84 (EPSG:4326)"
    pieces = shapely.get_parts(shapely.get_parts(shapely.make_valid(shape)))
    polygons = [piece for piece in pieces if isinstance(piece, shapely.Polygon) and not piece.is_empty]
    if not polygons:
        return "is a point or a line, not an outline"
    outline = shapely.union_all(polygons)
    inside, centre = outline.representative_point(), Point(market.latitude, market.longitude)
    miles, if_swapped = miles_to(centre, [Point(inside.y, inside.x), Point(inside.x, inside.y)])
    if miles <= FAR_MILES or shapely.contains_xy(outline, market.longitude, market.latitude):
        return outline
    if if_swapped <= FAR_MILES:
        return "has latitude before longitude, and GeoJSON needs longitude first"
    return outline if _has_homes_near(market, outline) else f"is far from {market.name} and all its homes"


def _has_homes_near(market: MarketRow, outline: shapely.Geometry) -> bool:
    """Return whether the market has a home within two degrees of an outline's bounding box."""
    west, south, east, north = shapely.bounds(outline).tolist()
    near = HomeRow.latitude.between(south - 2, north + 2) & HomeRow.longitude.between(west - 2, east + 2)
    session = Session.object_session(market)
    assert session is not None
    return session.scalar(select(HomeRow.id).filter_by(market_id=market.id).where(near).limit(1)) is not None


def _store(write: BulkWrite, market: MarketRow, outlines: dict[str, bytes]) -> dict[str, list[str]]:
    """Write the outlines, unless it is a preview. Return the areas' names as added, changed and unchanged."""
    stored = {row.code: row for row in write.session.scalars(select(AreaRow).filter_by(market_id=market.id))}
    verdicts: dict[str, list[str]] = {"added": [], "changed": [], "unchanged": []}
    for code, outline in outlines.items():
        area = stored.get(code) or AreaRow(market_id=market.id, code=code, name=code)
        verdict = "added" if area.outline is None else "unchanged" if area.outline == outline else "changed"
        verdicts[verdict].append(area.name)
        if verdict != "unchanged" and not write.is_preview:
            area.outline, area.revision = outline, write.revision
            write.session.add(area)
    return verdicts
