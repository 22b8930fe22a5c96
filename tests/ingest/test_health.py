from datetime import UTC, datetime

from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.inventory.health import check_health
from tests.ingest.files import SAMPLES


def findings(desk, actor, day):
    snapshot = desk.snapshot()
    now = datetime.fromisoformat(f"{day}T18:00").replace(tzinfo=UTC)
    health = check_health(snapshot, actor, snapshot.market("Asheville"), now)
    return {one.check: [example.home_id for example in one.examples] for one in health.findings if one.homes}


def test_each_check_names_the_active_homes_that_fail_it(stocked, actor, command, file):
    assert findings(stocked, actor, "2026-01-01").keys() == {"missing:price", "no_calendar"}
    rows = ("far,38.9,-77.0,150,4,2,4.5,9", "wild,35.6,-82.55,99999,4,2,4.5,9", "bare,35.6,-82.55,150,4,2,,9")
    import_homes(stocked, actor, file("id,lat,lon,price,sleeps,bedrooms,rating,reviews", *rows), "Asheville")
    found = findings(stocked, actor, "2026-01-01")
    assert (found["far_off"], found["wild_prices"], found["missing:price"]) == (["far"], ["wild"], ["32"])
    assert found["missing:good_reviews"] == ["bare"], "the live strategy reads ratings"
    assert "A-12" not in {home for homes in found.values() for home in homes}
    shown = command("health").out
    assert "8 active homes of Asheville" in shown and "wild ($99,999; usual is" in shown


def test_a_calendar_nears_its_end_and_then_runs_out(stocked, actor):
    import_calendar(stocked, actor, SAMPLES / "nights.csv")
    assert not findings(stocked, actor, "2026-01-01").keys() & {"calendar_ending", "calendar_run_out"}
    assert findings(stocked, actor, "2026-03-14")["calendar_ending"] == ["007", "31"]
    assert findings(stocked, actor, "2026-03-15")["calendar_run_out"] == ["007", "31"]
