"""The hard filters of a search. `FILTERS` registers each once, and every front is built from it."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from strategies.filters import area, basic, flexible, labels, numbers, stay, stay_rules, terms
from strategies.filters.base import Filter, OptionFilter
from strategies.filters.options import Objection
from strategies.search import Search

# In the order in which they are explained. The area comes first, since the others are counted within it.
FILTERS: tuple[type[Filter], ...] = (
    area.InArea,
    stay.NotPast,
    basic.Active,
    basic.SameRentalPeriod,
    basic.Guests,
    numbers.Bedrooms,
    numbers.Price,
    stay.HasCalendar,
    stay.CalendarBegun,
    stay.CalendarReaches,
    stay.Free,
    flexible.FlexibleDates,
    labels.Attribute,
    labels.HomeType,
    labels.Gender,
    terms.Tags,
    terms.Keyword,
    stay_rules.LongEnough,
    stay_rules.ShortEnough,
    stay_rules.OpenToArrival,
    stay_rules.OpenToDeparture,
)


def _checked_option_filters() -> list[type[OptionFilter]]:
    """Check every filter's definition and that no name is used twice. Returns the filters with options."""
    for filter_class in FILTERS:
        filter_class.check_definition()
    option_filters = [filter_class for filter_class in FILTERS if issubclass(filter_class, OptionFilter)]
    names = Counter(f"filter {filter_class.name!r}" for filter_class in FILTERS)
    names.update(
        f"option {option.name!r}" for filter_class in option_filters for option in filter_class.options
    )
    if repeated := [name for name, times in names.items() if times > 1]:
        raise TypeError(f"The {repeated[0]} is registered twice.")
    return option_filters


# In the order of help texts and forms, where the price comes first and the attributes come last.
OPTION_FILTERS = sorted(
    _checked_option_filters(),
    key=lambda filter_class: (filter_class is not numbers.Price, filter_class is labels.Attribute),
)
OPTIONS = {option.name: option for filter_class in OPTION_FILTERS for option in filter_class.options}
FILTER_OF_OPTION = {
    option.name: filter_class for filter_class in OPTION_FILTERS for option in filter_class.options
}


def filters_of(search: Search) -> list[Filter]:
    """Make a search's filters, in the order in which they are explained."""
    filters: list[Filter] = []
    for filter_class in _classes_for(search.stay is not None, *search.options):
        filters += filter_class.of(search)
    return filters


@lru_cache(1024)
def _classes_for(has_stay: bool, *options: str) -> list[type[Filter]]:
    """Return the classes that a search with these options can have. It is cached, since every search asks."""
    chosen = {FILTER_OF_OPTION[name] for name in options}
    unused = OptionFilter if has_stay else (OptionFilter, stay.StayFilter)
    return [
        filter_class
        for filter_class in FILTERS
        if filter_class in chosen or not issubclass(filter_class, unused)
    ]


def first_objection(options: Mapping[str, Any]) -> Objection | None:
    """Find the first objection of any filter to a search's given options."""
    for name in options:
        if objection := FILTER_OF_OPTION[name].objection(options):
            return objection
    return None


def describe_search(search: Search, centre: str) -> str:
    """Describe a search, such as "within 15 mi of Downtown, for 6 guests, up to $200".

    `centre` is the name of its centre, which the engine does not know.
    """
    parts = [area.InArea.words(search, centre), basic.Guests.words(search), stay.StayFilter.words(search)]
    parts += [filter_.asks_for(search) for filter_ in filters_of(search) if isinstance(filter_, OptionFilter)]
    return ", ".join(filter(None, parts))
