"""The Streamlit side of the result map: it mounts the component and passes clicks to callbacks."""

from collections.abc import Callable, Sequence

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.result_map import assets
from rankdesk.console.widgets.result_map.results import MapResults, Row
from rankdesk.console.widgets.result_map.routes import register_results
from rankdesk.console.widgets.result_map.scene import encode_scene
from rankdesk.core.actors import Right
from rankdesk.search.searches import Query
from strategies.base.arrays import Ints
from strategies.base.geo import Bounds
from strategies.engine import Ranking


def result_map(
    query: Query,
    ranking: Ranking,
    *,
    key: str,
    page: int = 1,
    selected: str | None = None,
    height: int = 560,
    with_list: bool = True,
    dot_colour: str | None = None,
    show_priority: bool = True,
    earlier_ranks: Ints | None = None,
    extras: Sequence[Row] = (),
    on_select: Callable[[str], None] | None = None,
    on_search_area: Callable[[Bounds], None] | None = None,
) -> None:
    """Draw one page of a ranking as a list, and the whole ranking on a map.

    `dot_colour` is for a narrow column: the map is above the list, and shows just the page, as dots.
    `earlier_ranks` gives each result's rank in another order, 0 if absent, and draws arrows in the rows.
    `extras` gives each result a `position` to show instead of its rank, and `marks`, which are short labels.

    Priorities reach the browser only for staff, and only with `show_priority`; scores never do. The callbacks
    run before the script. The map keeps its view until the search's centre or area changes. Keep the call at
    one point in the page's layout: Streamlit rebuilds an element that moves, and the map then loads again.
    """
    show_priority &= current_actor().may(Right.SEE_INSIDE)
    results = MapResults(query.snapshot, ranking, show_priority, earlier_ranks, extras)
    # The routes serve these results only while the session holds them. The previous run's are held too, since
    # the browser may be one run behind.
    state_key = f"{key} results"
    st.session_state[state_key] = [*st.session_state.get(state_key, [])[-1:], results]
    options = {
        "key": key,
        "address": register_results(results),
        "height": height,
        "withList": with_list,
        "dotColour": dot_colour,
        "canSelect": on_select is not None,
        "canSearchArea": on_search_area is not None,
    }

    def select() -> None:
        if on_select:
            on_select(str(st.session_state[key]["select"]))

    def search_area() -> None:
        if on_search_area:
            on_search_area(Bounds(*map(float, st.session_state[key]["area"])))

    # Declared on use, because a declaration belongs to a runtime and this module is imported before it.
    mount = st.components.v2.component("result_map", **assets.component_sources())
    mount(
        key=key,
        data=encode_scene(results, page, selected, current_desk().settings, options),
        height=height,
        on_select_change=select,
        on_area_change=search_area,
    )
