"""The index's mapping and documents: one a home, with all that filters, signals and page rules read.

Text is folded and tokenized here, by the engine's code, so no analyzer has to agree with it.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time
from functools import lru_cache
from zoneinfo import ZoneInfo

import orjson

from rankdesk.search.opensearch.calendar_fields import CALENDAR_MAPPING, calendar_fields
from rankdesk.search.opensearch.cluster import Json
from strategies.base.arrays import Ints, day_number, day_of
from strategies.base.fields import ATTRIBUTE_PREFIX, FIELDS, FLAGS, PUBLIC_HOME_FIELDS
from strategies.base.markets import Market
from strategies.filters import OPTION_FILTERS
from strategies.index.catalog import Catalog
from strategies.index.homes import COMPUTED_COLUMNS
from strategies.index.priorities import UNBOUNDED_DAY
from strategies.index.text import fold, tokenize
from strategies.values import DERIVED_VALUES, attribute_number, is_money, values_of

CHUNK_HOMES = 2000
MAX_ID_BYTES = 512  # bytes, in OpenSearch
DATED_BITS = 40
LAST_DAY = day_number(date.max) - 2

# A value that rests on a whole market is left to the query, or one new review would change every document.
PER_HOME_DERIVED = tuple(name for name, value in DERIVED_VALUES.items() if "market" not in value.fields)
NUMBERS = (*(name for name, field in FIELDS.items() if field.is_numeric), "priority", *COMPUTED_COLUMNS)
MONEY = tuple(filter(is_money, NUMBERS))
# The texts that answers give, and those that page rules read. Others, such as an address, stay out.
TEXTS = (
    *(name for name, field in PUBLIC_HOME_FIELDS.items() if field.kind == "text"),
    "owner_id",
    "building",
)
CATEGORIES = tuple(name for name, field in FIELDS.items() if field.is_category or field.choices)
_READ_BY_FILTERS = {name: FIELDS[name] for filter_class in OPTION_FILTERS for name in filter_class.reads}
_OTHER_LABELLED = tuple(
    name for name, field in _READ_BY_FILTERS.items() if field.kind == "text" and name not in CATEGORIES
)
# The texts that can be matched as a whole.
LABELLED = (*CATEGORIES, *_OTHER_LABELLED)
# The numbers that get a range index. Money is filtered by its copy under `numbers`.
FILTERED = {"latitude", "longitude", "capacity", "confirmed_on", "repost_group", *_READ_BY_FILTERS} - {*MONEY}

# No search has a term this long, and Lucene would refuse the home.
_TERMS = {"type": "keyword", "doc_values": False, "ignore_above": 8000}
MAPPING: Json = {
    "dynamic": False,
    "dynamic_templates": [{"numbers": {"path_match": "numbers.*", "mapping": {"type": "double"}}}],
    "properties": {
        **{name: {"type": "double", "index": name in FILTERED} for name in (*NUMBERS, *PER_HOME_DERIVED)},
        "id": {"type": "keyword"},
        "market": {"type": "long"},
        **{name: {"type": "boolean"} for name in FLAGS},
        "location": {"type": "geo_point"},
        "numbers": {"type": "object", "dynamic": True},
        "rpv_until": {"type": "double", "index": False},
        "labels": _TERMS,
        "words": _TERMS | {"index_options": "freqs"},
        "word_count": {"type": "integer", "index": False},
        **CALENDAR_MAPPING,
        "dated": {"type": "long", "index": False},
    },
}
# Raise the number when a field's meaning changes. An index of another layout is rebuilt, and never searched.
LAYOUT_HASH = hashlib.sha256(orjson.dumps([2, MAPPING, TEXTS, *_OTHER_LABELLED])).hexdigest()[:16]


def number_field(name: str, currency: str = "") -> str:
    """Return the index field of a home's value. Money has a field a currency, so it is unknown in others."""
    if name.startswith(ATTRIBUTE_PREFIX):
        return f"numbers.attribute_{_escape_field_name(name.removeprefix(ATTRIBUTE_PREFIX))}"
    return f"numbers.{name}_{_escape_field_name(currency)}" if is_money(name) else name


@lru_cache(4096)
def _escape_field_name(text: str) -> str:
    """Escape a text to letters, digits and underscores. Different texts stay different."""
    return re.sub("[^A-Za-z0-9]", lambda other: f"_{ord(other[0]):x}_", text)


@lru_cache(65_536)
def label_term(field: str, value: str) -> str:
    """Return the indexed term for a whole text, such as "tags=hot tub"."""
    return f"{field.replace('%', '%25').replace('=', '%3D')}={fold(value)}"


_tag_words = lru_cache(65_536)(tokenize)


def build_documents(catalog: Catalog, rows: Ints) -> Iterator[tuple[str, Json]]:
    """Yield the document id and the document of each of these homes."""
    homes, dated = catalog.homes, defaultdict(list)
    for row, terms in zip(catalog.dated_rows.tolist(), catalog.dated_priorities.table.tolist(), strict=True):
        dated[row].append(terms)
    numbers = {name: homes[name] for name in NUMBERS}
    numbers |= {name: values_of(catalog, name, currency="") for name in PER_HOME_DERIVED}
    others = ("id", "market", *FLAGS, *TEXTS, *LABELLED, "tags", "attributes")
    for start in range(0, len(rows), CHUNK_HOMES):
        chunk = rows[start : start + CHUNK_HOMES]
        # Adding 0 rids a number of its sign where it is -0, which Lucene would put below 0.
        columns = {name: (column.take(chunk) + 0.0).tolist() for name, column in numbers.items()}
        columns |= {name: homes[name].take(chunk).tolist() for name in others}
        columns |= calendar_fields(catalog, chunk)
        for row, cells in zip(chunk.tolist(), zip(*columns.values(), strict=True), strict=True):
            home = {
                name: value
                for name, value in zip(columns, cells, strict=True)
                if value is not None and value == value
            }
            _add_derived_fields(home, catalog.markets[home["market"]], dated.get(row, []))
            encoded_id = home["id"].encode()
            yield (
                home["id"] if len(encoded_id) <= MAX_ID_BYTES else hashlib.sha256(encoded_id).hexdigest(),
                home,
            )


def _add_derived_fields(home: Json, market: Market, dated: list[tuple[int, ...]]) -> None:
    """Add a document's location, labels, words, money, attributes and dated priorities, in place."""
    tags, attributes = home.pop("tags"), home.pop("attributes", {})
    home["location"] = [home["longitude"], home["latitude"]]

    labelled = [(name, home[name]) for name in LABELLED if home.get(name)]
    labelled += [("tags", tag) for tag in tags]
    labelled += [(ATTRIBUTE_PREFIX + name, str(value)) for name, value in attributes.items()]
    if home.get("area"):
        labelled.append(("area", f"{home['area']}, {market.name}"))
    home["labels"] = [label_term(*pair) for pair in labelled]
    home["words"] = [*tokenize(home.get("name", "")), *(word for tag in tags for word in _tag_words(tag))]
    home["word_count"] = len(home["words"])

    numbers = {name: home[name] for name in MONEY if name in home}
    numbers |= {ATTRIBUTE_PREFIX + name: attribute_number(attributes, name) for name in attributes}
    home |= {
        number_field(name, market.currency): number for name, number in numbers.items() if number == number
    }
    if market.rpv_until:
        home["rpv_until"] = market.rpv_until.timestamp()
    if dated:
        home["dated"] = _encode_priorities(dated, ZoneInfo(market.time_zone))


def _encode_priorities(priorities: list[tuple[int, ...]], zone: ZoneInfo) -> list[int]:
    """Encode each priority as five numbers: its score, start and end in seconds, and first and last night.

    A script gets a field's numbers sorted, so each carries its index in its high bits.
    """

    def midnight(day: int) -> int:
        start = datetime.combine(day_of(min(max(day, 1), LAST_DAY)), time(), zone)
        return int(start.timestamp())

    numbers = []
    for score, first_day, last_day, first_night, last_night in priorities:
        nights = 0 if first_night == -UNBOUNDED_DAY else max(first_night, 1), max(last_night, 0)
        numbers += [score, midnight(first_day), midnight(last_day + 1), *nights]
    return [index << DATED_BITS | number for index, number in enumerate(numbers)]
