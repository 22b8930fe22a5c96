from datetime import UTC, datetime, timedelta

import pytest

from rankdesk.ingest.kinds.events.importer import import_events
from rankdesk.search.searches import parse_search, prepare_query
from rankdesk.tracking.events.log import SearchLog
from rankdesk.tracking.members import current_taste
from rankdesk.tracking.tastes import tastes_at
from strategies.base.taste import Taste
from tests.support.stock import query_of
from tests.tracking.events.guests import log_search, rows, send, show


def ago(days):
    return datetime.now(UTC) - timedelta(days)


def test_a_taste_fades_forgets_a_cancelled_booking_and_can_be_had_as_it_was(town):
    log_search(town, "s", member_id="m")
    send(town, "1", "click", "a", member_id="m", occurred_at=ago(30))
    send(town, "2", "favorite", "b", search_id="s")
    send(town, "3", "booking", "c", member_id="m", revenue=1)
    send(town, "4", "click", "d", visitor_id="m")
    send(town, "5", "click", "d", member_id="m", occurred_at=ago(399))
    before = datetime.now(UTC)
    send(town, "6", "cancellation", "c", booking_id="3")
    send(town, "7", "favorite", "b", member_id="m", occurred_at=ago(1))
    send(town, "8", "click", "b", member_id="m")
    with town.read() as session:
        found = tastes_at(session, [("m", before), (None, before), ("m", ago(1)), ("m", ago(0))])
    assert found == [Taste(("c", "b", "a"), (8, 5, 0.5)), None, None, Taste(("b", "a"), (10, 0.5))]


def test_imported_history_counts_for_later_searches_and_in_previews(town, actor, command, tmp_path):
    then, path = ago(2).replace(microsecond=0), tmp_path / "events.csv"
    path.write_text(f"search_id,Member,searched_at,home_id,position,booked\ns,007,{then.isoformat()},e,1,yes")
    import_events(town, actor, path)
    with town.read() as session:
        during, after = tastes_at(session, [("007", then), ("007", then + timedelta(seconds=1))])
    assert (during, after) == (None, Taste(("e",), (8,)))
    assert command("members", "show", "007", "--format", "json").json[0]["name"] == "House E"

    search = ["--market", "Nashville", "--strategy", "personal", "--format", "json"]
    assert command("explain", "e", *search).json["rank"] == 5
    why = command("explain", "e", *search, "--member", "007").json
    assert (why["rank"], why["parts"][-1]["name"]) == (1, "taste")


def test_erasing_takes_all_of_one_member_and_names_them_nowhere(town, command):
    send(town, "before the log had it", search_id="own")
    log_search(town, "other's", member_id="other")
    send(town, "booking", "booking", member_id="secret", revenue=1)
    send(town, "cancellation", "cancellation", booking_id="booking")
    send(town, "of a shared link", search_id="own", member_id="other")
    with SearchLog(town) as log:
        show(log, query_of(town), "own", member_id="secret", experiment="test", arm="A")
        log.flush()
        assert command("members", "erase", "secret").err == "Erased 1 search and 3 events.\n"
    assert rows(town, "SELECT id FROM events") == [("of a shared link",)]
    assert rows(town, "SELECT id FROM searches UNION SELECT search_id FROM search_pages") == [("other's",)]
    history = command("history").out
    assert "Erased a member's 1 search" in history and "secret" not in history


def test_what_retention_spares_for_an_experiment_loses_its_member(town, command):
    log_search(town, "s", member_id="m", experiment="test", arm="A")
    rows(town, "UPDATE searches SET searched_at = now() - interval '401 days'")
    send(town, "old", "booking", "a", search_id="s", revenue=1, occurred_at=ago(401))
    send(town, "new", "click", "b", member_id="m")
    assert current_taste(town, "m").home_ids == ("a", "b")
    assert command("jobs", "run", "retention").code == 0
    assert current_taste(town, "m").home_ids == ("b",)
    assert rows(town, "SELECT id, member_id FROM searches") == [("s", None)]


def test_a_members_search_is_never_prepared_without_their_taste_by_mistake(town):
    with pytest.raises(TypeError, match="needs read_taste"):
        prepare_query(town, parse_search(market="Nashville", member_id="m"))
