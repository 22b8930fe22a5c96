"""Cursors, wrapped map views and addresses, where OpenSearch answers the API's searches."""

from rankdesk.search.opensearch.sync import sync_index
from tests.api.callers import Caller, ids
from tests.services.test_opensearch import desk, port  # noqa: F401
from tests.strategies.builders import home
from tests.support.geocoding import stand_in
from tests.support.servers import running_api
from tests.support.stock import add_homes

ASKED = {"strategy": "priority", "page_size": 8}


def test_cursors_map_views_and_addresses_work_as_they_do_from_memory(desk, tmp_path):  # noqa: F811
    add_homes(desk, [home(f"h{n}", 0.1 + n * 0.45, 37 * n) for n in range(30)])
    sync_index(desk)
    with (
        stand_in() as geocoder,
        running_api(tmp_path, RANKDESK_SEARCH_BACKEND="opensearch", **geocoder.environment()) as server,
        Caller(server, desk) as api,
    ):
        for view in (
            {"box": "30,-448,40,-445"},
            {"box": "-100,-445,100,275"},
            {"polygon": "30,100;30,300;40,300;40,100"},
            {"polygon": "-95,-700;-95,650;95,650;95,-700"},
            {"lat": 36.16, "lon": 273.22},
            {"place": "12 Main Street"},
        ):
            assert api.caught_up().search(**view)["total"] == 30, view

        pages = [api.search(**ASKED)]
        api.submit("homes", homes=[{"id": "h2", "active": False}])
        scores = [{"home_id": "h28", "score": 100}, {"home_id": "h0", "score": 0}]
        api.submit("priorities", priorities=scores, reason="Between pages")
        sync_index(desk)
        api.caught_up()
        while cursor := pages[-1]["next_cursor"]:
            pages.append(api.search(**ASKED, cursor=cursor))
        order = [*range(8), 28, *range(8, 28), 29]
        assert [home_id for page in pages for home_id in ids(page)] == [f"h{n}" for n in order]
        again = api.search(**ASKED, cursor=pages[2]["next_cursor"], page=1)
        assert ids(again) == [home_id for home_id in ids(pages[0]) if home_id != "h2"]
