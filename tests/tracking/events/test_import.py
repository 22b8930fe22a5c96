from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.events.columns import EVENTS
from rankdesk.ingest.kinds.events.importer import import_events
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.reader import read_table
from rankdesk.tracking.events.replay import replay
from rankdesk.tracking.members import erase_member
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import log_search, rows, send

SAMPLE = Path(__file__).parents[2] / "ingest" / "samples" / "events.csv"
HEADER = "search_id,visitor_id,searched_at,home_id,position,clicked,booked,revenue"
DAY = f"{datetime.now(UTC) - timedelta(3):%Y-%m-%d}"
PAGES = "SELECT search_id, first_position, home_ids FROM search_pages ORDER BY 1, 2"
DONE = "SELECT search_id, home_id, type, revenue FROM events ORDER BY 1, 2, 3"


@pytest.fixture
def load(town, actor, tmp_path, monkeypatch):
    """A function that imports lines, in which @ stands for a recent day."""
    monkeypatch.chdir(tmp_path)

    def run(*lines, more="", market=None, time_zone=None, **options):
        (path := tmp_path / "events.csv").write_text("\n".join([HEADER + more, *lines]).replace("@", DAY))
        return import_events(town, actor, path, market, Options(**options), time_zone=time_zone)

    return run


def test_the_command_previews_stores_and_counts_a_file_once(town, actor, command):
    assert (
        "Would import 2 searches in Nashville: 2 added"
        in command("import", "events", SAMPLE, "--dry-run").out
    )
    assert rows(town, PAGES) == rows(town, DONE) == []
    first = command("import", "events", SAMPLE)
    assert "1 home not stored here, such as “gone”" in first.err
    assert "read as America/Chicago" in first.err
    again = command("import", "events", SAMPLE, "--format", "json").json
    assert (again["added"], again["changed"], again["unchanged"], again["clicks"]) == (0, 0, 2, 0)
    assert rows(town, PAGES) == [("s1", 1, ["a", "b", "c"]), ("s2", 1, ["c", "gone"]), ("s2", 4, ["a"])]
    assert rows(town, DONE) == [
        ("s1", "a", "click", None),
        ("s1", "b", "booking", 1250.5),
        ("s1", "b", "click", None),
        ("s2", "gone", "click", None),
    ]
    assert rows(town, "SELECT searched_at, visitor_id, arm, randomized FROM searches ORDER BY id") == [
        (datetime(2026, 3, 14, 14, 30, tzinfo=UTC), "v1", "control", False),
        (datetime(2026, 3, 3, 3, 5, 10, tzinfo=UTC), "v2", "wider", True),
    ]
    seen = replay(town, actor, "s1")
    search = seen.query.search
    assert (search.centre, search.guests, search.stay.nights) == ((36.1627, -86.7816), 2, 2)
    assert seen.has_later_details


def test_a_later_file_adds_to_a_search_without_counting_anything_twice(town, load):
    load("s,,@,a,1,1,0,", "s,,@,b,2,0,1,10", "t,w,@,a,1,0,0,")
    report = load(
        "s,v,@,a,1,1,0,", "s,v,@,b,2,0,1,12", "s,v,@,b,2,0,1,12", "s,v,@,b,3,0,1,12", "t,w,@,a,1,0,0,"
    )
    assert report.counts == {"added": 0, "changed": 1, "unchanged": 1, "clicks": 0, "bookings": 0}
    assert rows(town, PAGES) == [("s", 1, ["a", "b"]), ("s", 3, ["b"]), ("t", 1, ["a"])]
    assert rows(town, DONE) == [("s", "a", "click", None), ("s", "b", "booking", 12)]
    assert rows(town, "SELECT DISTINCT visitor_id FROM events") == [("v",)]


def test_what_the_website_already_sent_is_not_counted_again(town, load):
    log_search(town, "s", visitor_id="v")
    send(town, "1", "booking", search_id="s", revenue=5)
    assert load(f"s,v,{datetime.now(UTC)},a,1,1,1,5").counts["bookings"] == 0
    assert rows(town, DONE) == [("s", "a", "booking", 5), ("s", "a", "click", None)]


def test_bad_rows_are_named_and_can_be_skipped(town, load):
    load("old,v,@,a,1,0,0,")
    bad = {
        "old,other,@,b,2,0,0,,,,": "already the id of a stored search",
        "1,v,@,a,1,0,0,50,,,": "revenue on a row that is not booked",
        "2,v,@,a,1,0,0,,,,\n2,v,@,b,1,0,0,,,,": "more than one home",
        "3,v,@,a,1,0,0,,,,\n3,w,@,b,2,0,0,,,,": "not the same on all rows",
        "4,v,@,a,1,0,0,,,,\n4,v,2020-01-01,b,2,0,0,,,,": "more than a day apart",
        "5,v,2098-01-01,a,1,0,0,,,,": "in the future",
        "6,v,@ 25:00,a,1,0,0,,,,": "no clock shows",
        "7,v,@,a,0,0,0,,,,": "count from 1",
        "8,v,@,a,1,0,0,,B,,": "comes with no experiment",
        "9,v,@,a,1,0,0,,,2026-05-13,2026-05-13": "days after check-in",
        ",v,@,a,1,0,0,,,,": "is missing",
        "10,v,soon,a,first,0,0,,,,": "is not a date",
    }
    lines, more = [*bad, "good,v,@,a,1,1,0,,,,"], ",arm,check_in,check_out"
    with pytest.raises(RankdeskError, match="15 of 16 rows"):
        load(*lines, more=more)
    assert len(rows(town, PAGES)) == 1
    written = Path(load(*lines, more=more, skip_bad_rows=True).bad_rows_file).read_text("utf-8")
    assert [cause for cause in bad.values() if cause not in written] == []
    assert rows(town, "SELECT id FROM searches ORDER BY 1") == [("good",), ("old",)]
    with pytest.raises(RankdeskError, match="held by another home"):
        load("old,v,@,b,1,0,0,")


def test_positions_from_zero_a_named_zone_and_old_searches_are_spoken_of(town, load):
    lines = "s,v,2020-01-13 10:00,a,0,0,0,,m", "s,v,2020-01-13 10:00,b,1,0,0,,m"
    report = load(*lines, more=",member_id", time_zone="Asia/Kolkata")
    assert rows(town, PAGES) == [("s", 1, ["a", "b"])]
    assert rows(town, "SELECT searched_at FROM searches") == [(datetime(2020, 1, 13, 4, 30, tzinfo=UTC),)]
    assert "count from 0" in report.notes[1]
    assert "Member ids are kept for 400 days, so tonight they are dropped from 1 search." in report.notes
    with pytest.raises(RankdeskError, match="not a time zone"):
        load("s,v,@,a,1,0,0,", time_zone="Mars")


def test_each_search_goes_to_the_market_of_its_homes(town, load):
    add_homes(town, [home("far", 500)], "Elsewhere", (43, -86))
    assert load("s,v,@,x,1,0,0,", "s,v,@,far,2,0,0,").markets == ["Elsewhere"]
    with pytest.raises(RankdeskError, match="--market"):
        load("t,v,@,x,1,0,0,")
    with pytest.raises(RankdeskError, match="no home of Nashville"):
        load("t,v,@,far,1,0,0,", market="Nashville")
    assert load("t,v,@,x,1,0,0,", market="Nashville").markets == ["Nashville"]
    assert load("u,v,@,x,1,0,0,,elsewhere", more=",market").markets == ["Elsewhere"]
    rows(town, "UPDATE markets SET is_demo = true")
    with pytest.raises(RankdeskError, match="never mixed"):
        load("w,v,@,a,1,0,0,")


def test_times_are_read_in_their_common_spellings(tmp_path):
    zoned = ["2026-03-14T21:30:00Z", "2026-03-14 21:30:00.000 UTC", "2026-03-14 16:30:00-05", "1773523800"]
    zoned += ["2026-03-15T03:00:00+05:30", "1773523800000", "Sat, 14 Mar 2026 22:30:00 +0100"]
    local = ["14/03/2026 21:30", "March 14, 2026 at 9:30 PM", "14.03.2026, 21:30:00", "46095.8958333333"]
    lines = [f's,"{text}",a,1' for text in zoned + local]
    (path := tmp_path / "times.csv").write_text("\n".join(["search_id,searched_at,home_id,position", *lines]))
    table = read_table(path, EVENTS)
    assert not table.problems()
    assert set(table.floats("searched_at")) == {datetime(2026, 3, 14, 21, 30, tzinfo=UTC).timestamp()}
    assert table.is_naive("searched_at").tolist() == [False] * len(zoned) + [True] * len(local)


def test_a_file_does_not_bring_back_an_erased_member(town, actor, load):
    erase_member(town, actor, "gone")
    report = load("theirs,v,@,a,1,1,1,90,gone", "other,w,@,a,1,1,0,,stays", more=",member_id")
    assert [report.counts[name] for name in ("added", "clicks", "bookings")] == [1, 1, 0]
    assert (rows(town, PAGES), rows(town, DONE)) == ([("other", 1, ["a"])], [("other", "a", "click", None)])


def test_a_search_keeps_its_tags_and_attributes(town, load):
    load("s,,@,a,1,0,0,,Pool|Hot tub,view=sea", "s,,@,b,2,0,0,,,", "t,,@,a,1,0,0,,,", more=",tags,attributes")
    assert rows(town, "SELECT options FROM searches ORDER BY id") == [
        ({"tags": ["Pool", "Hot tub"], "attributes": ["view=sea"]},),
        ({},),
    ]


def test_a_column_of_the_homes_tags_is_left_out_unless_it_is_said_to_be_the_searchs(town, load):
    lines = "s,,@,a,1,0,0,,Pool,Quiet", "s,,@,b,2,0,0,,Sauna,Quiet"
    report = load(*lines, more=",tags,attributes")
    assert rows(town, "SELECT options FROM searches") == [({},)]
    assert sum("seems to describe the homes" in note for note in report.notes) == 2
    with pytest.raises(RankdeskError, match="is not the same on all rows of its search"):
        load(*lines, more=",search tags,other")
    with pytest.raises(RankdeskError, match="is not written as COLUMN=VALUE"):
        load(*lines, more=",other,attributes", columns={"search_attributes": "attributes"})


@pytest.mark.parametrize(
    ("tags", "cause"),
    [("|".join(map(str, range(51))), "lists more than 50"), ("a|" + "b" * 301, "longer than 300 characters")],
    ids=["many", "long"],
)
def test_tags_that_no_request_could_have_are_refused(load, tags, cause):
    with pytest.raises(RankdeskError, match=cause):
        load(f"s,,@,a,1,0,0,,{tags}", more=",search_tags")


def test_shown_prices_are_stored_as_totals_and_a_later_file_adds_or_corrects_them(load, town, actor):
    def prices():
        return dict(rows(town, "SELECT search_id, prices FROM search_pages"))

    more, stay = ",check_in,check_out,flex_days,shown_price,total_price", "2090-01-01,2090-01-04"
    lines = [
        f"s,v,@,a,1,,,,{stay},2,199.99,",
        f"s,v,@,b,2,,,,{stay},2,100,$412.50",
        f"s,v,@,c,3,,,,{stay},2,ask,",
    ]
    report = load(*lines, "t,v,@,a,1,,,,,,0,,", "u,v,@,a,1,,,,,,,70.10,", more=more)
    assert "No price could be read from “shown_price” in 1 row." in report.warnings
    assert prices() == {"s": [599.97, 412.5, None], "t": None, "u": [70.1]}
    seen = replay(town, actor, "s")
    assert (seen.query.search.stay.flex_days, list(seen.offers)) == (2, ["a", "b"])

    log_search(town, "live", visitor_id="v")
    rows(town, f"UPDATE searches SET searched_at = '{DAY} 12:00Z' WHERE id = 'live'")
    later = ["s,v,@,c,3,,,,,,,50,", "t,v,@,a,1,,,,,,,95,", f"u,v,@,a,1,,,,{stay},,,", "live,v,@,a,1,,,,,,,1,"]
    assert load(*later, more=more, dry_run=True).counts["changed"] == 3 and prices()["t"] is None
    assert [load(*later, more=more).counts["changed"] for _ in range(2)] == [3, 0]
    assert prices() == {"s": [599.97, 412.5, 150], "t": [95], "u": [210.3], "live": [100, 110, 120]}
    report = load("w,v,@,a,1,,,,,,3,,", f"x,v,@,a,1,,,,{stay},14,,", more=more)
    assert (
        "“flex_days” is not a number from 0 to 7 in 1 search, whose dates are taken as fixed."
        in report.warnings
    )
    assert [replay(town, actor, name).query.request.flex_days for name in "wx"] == [None, None]


@pytest.mark.parametrize(
    ("header", "cells", "said"),
    [
        ("price", ("90", "80"), "its name does not say what it is"),
        ("total_price", ("90", ""), "filled only for homes that were clicked or booked"),
        ("total_price", ("90", "90"), "the same for all homes of each search"),
        ("shown_price", ("€90", "€80"), "it is marked € and prices there are in USD"),
    ],
)
def test_a_column_that_may_not_be_the_price_shown_is_left_out_and_stops_nothing(
    load, town, header, cells, said
):
    homes = (f"a,1,1,1,90,{cells[0]}", f"b,2,0,0,,{cells[1]}")
    lines = [f"{search},v,@,{home},2090-01-01,2090-01-02" for search in "stu" for home in homes]
    report = load(*lines, more=f",{header},check_in,check_out")
    assert said in " ".join(report.notes + report.warnings)
    assert rows(town, "SELECT prices FROM search_pages") == [(None,)] * 3
