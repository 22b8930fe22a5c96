"""What the Import page asks about a file before it can read it."""

import pytest
from playwright.sync_api import expect

from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.inventory.homes import edit_home
from tests.ingest.files import SAMPLES, blocked_nights, stored_homes, stored_term, write_rows
from tests.pages.test_imports import import_button, upload
from tests.support.browsing import choose, click_twice, press, settle, visit


def expect_success(page, text):
    """Look in the message alone, because the table of earlier imports repeats its words."""
    expect(page.get_by_test_id("stAlertContentSuccess").filter(has_text=text)).to_be_visible()


@pytest.mark.slow
def test_an_encoding_in_doubt_is_asked_about_once(page, console, desk, tmp_path):
    names = ["Pokój z łazienką i balkonem", "Mieszkanie w śródmieściu"]
    rows = [("id", "name", "lat", "lon"), *((at, name, 50.06, 19.94) for at, name in enumerate(names))]
    path = write_rows(tmp_path / "homes.csv", rows, "cp1250")

    visit(page, f"{console.url}/imports?market=Kraków")
    upload(page, path)
    expect(page.get_by_text("Pokój z ³azienk¹ i balkonem")).to_be_visible()
    expect(import_button(page)).to_have_count(0)
    page.get_by_text(names[0]).click()
    import_button(page).click()
    expect_success(page, "Imported 2 homes into Kraków")
    assert [home["name"] for _, home in sorted(stored_homes(desk).items())] == names

    settle(page)
    upload(page, path)
    expect(page.get_by_text("2 unchanged")).to_be_visible()


@pytest.mark.slow
def test_reservations_get_their_column_statuses_and_home(page, console, desk, actor, tmp_path):
    import_homes(desk, actor, SAMPLES / "homes.csv", "Asheville")
    rows = [
        ("ID", "Obiekt", "Arrival", "Departure", "Status"),
        ("31", "Café Müller loft", "2026-03-14", "2026-03-16", "Przyjęta"),
        ("32", "Café Müller loft", "2026-04-14", "2026-04-16", "Odrzucona"),
    ]
    visit(page, f"{console.url}/imports?kind=calendar")
    upload(page, write_rows(tmp_path / "stays.csv", rows))
    expect(page.get_by_text("“ID” may number the reservations")).to_be_visible()
    expect(page.get_by_role("combobox", name="Home id")).to_have_value("")
    choose(page, "Home id", "Obiekt")
    choose(page, "“Przyjęta” means", "Booked")
    choose(page, "“Odrzucona” means", "Inquiry")
    import_button(page).click()
    expect_success(page, "Imported the calendars of 1 home")
    assert blocked_nights(desk, "007") == ["03-14", "03-15"]

    lines = ["BEGIN:VCALENDAR", "BEGIN:VEVENT", "UID:1", "DTSTART:20260501", "END:VEVENT", "END:VCALENDAR"]
    (path := tmp_path / "feed.ics").write_text("\n".join(lines))
    settle(page)
    upload(page, path)
    expect(page.get_by_text("does not say which")).to_be_visible()
    choose(page, "The one home", "id 31")
    import_button(page).click()
    expect_success(page, "Imported the calendars of 1 home")
    assert blocked_nights(desk, "31") == ["05-01"]


@pytest.mark.slow
def test_a_file_replaces_no_edit_that_its_preview_did_not_show(page, console, desk, actor, tmp_path):
    header = ("id", "lat", "lon", "price")
    path = write_rows(tmp_path / "homes.csv", [header, ("a", 35.6, -82.5, 90), ("b", 35.6, -82.6, 80)])
    import_homes(desk, actor, path, "Asheville")
    visit(page, f"{console.url}/imports?market=Asheville")
    upload(page, write_rows(path, [header, ("a", 35.6, -82.5, 95), ("b", 35.6, -82.6, 80)]))
    expect(page.get_by_text("1 changed, 1 unchanged")).to_be_visible()
    settle(page)
    edit_home(desk, actor, "b", {"price": 85})
    click_twice(import_button(page))
    expect(page.get_by_text("someone has changed the same data since your preview")).to_be_visible()
    expect(page.get_by_text("2 changed")).to_be_visible()
    assert [stored_homes(desk)[home]["price"] for home in "ab"] == [90, 85]
    settle(page)
    edit_home(desk, actor, "b", {"capacity": 4})  # which the file leaves alone
    import_button(page).click()
    expect_success(page, "Imported 2 homes")
    assert [stored_homes(desk)[home]["price"] for home in "ab"] == [95, 80]

    settle(page)
    page.get_by_role("radio", name="Calendar").click()
    settle(page)
    upload(page, write_rows(path, [("listing_id", "date", "cost"), ("a", "2026-03-14", 120)]))
    expect(page.get_by_text("may list free nights")).to_be_visible()
    expect(page.get_by_text("--column")).to_have_count(0)
    press(page, "All its nights are blocked")
    import_button(page).click()
    expect_success(page, "Imported the calendars of 1 home")
    assert blocked_nights(desk, "a") == ["03-14"]


@pytest.mark.slow
def test_a_file_that_could_be_rates_or_reservations_is_asked_about(page, console, desk, actor, tmp_path):
    import_homes(desk, actor, SAMPLES / "homes.csv", "Asheville")
    rows = [
        ("Listing ID", "From", "To", "Rate", "Min stay", "Status"),
        ("007", "2090-03-01", "2090-03-03", "$240", 2, "Active"),
    ]
    visit(page, f"{console.url}/imports?market=Asheville")
    page.get_by_role("radio", name="Calendar").click()
    settle(page)
    upload(page, write_rows(tmp_path / "rates.csv", rows))
    expect(page.get_by_text("could be a sheet of rates")).to_be_visible()
    press(page, "A sheet of rates")
    expect(page.get_by_text("Each range includes the night of “To”")).to_be_visible()
    expect(page.get_by_text("--column")).to_have_count(0)
    import_button(page).click()
    expect_success(page, "Imported the rates of 1 home")
    assert stored_term(desk, "007", nights=4) == [240, 240, 240, 0]
