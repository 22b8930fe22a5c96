"""What every form shares, on a page that holds nothing else."""

import ast
import re
import sys
from pathlib import Path
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.console.access.tab import open_tab
from tests.support.browsing import choose, enter, press, settle, type_days, visit
from tests.support.servers import free_port, running

APP = Path(__file__).with_name("forms_app.py")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    port = free_port()
    options = [f"--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
    options += ["--browser.gatherUsageStats=false", "--browser.serverAddress=127.0.0.1"]
    options += ["--server.fileWatcherType=none", "--runner.magicEnabled=false"]
    command = [sys.executable, "-m", "streamlit", "run", str(APP), *options]
    with running(command, port, tmp_path_factory.mktemp("forms")) as server:
        yield server


@pytest.fixture
def address(app):
    with app.without_tracebacks():
        yield f"{app.url}/?store={uuid4()}"


def expect_log(page, *saves):
    expect(page.get_by_text(re.compile("^log: "))).to_have_text(f"log: {'; '.join(saves)}|")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def note(locator):
    """What the page script has written under a field or a button."""
    return locator.evaluate("e => getComputedStyle(e.closest('[class*=st-key-]'), '::after').content")


@pytest.mark.slow
def test_two_clicks_are_one_save_and_never_replace_a_colleagues(page, address):
    visit(page, address)
    page.get_by_label("Score").fill("60")
    button(page, "Save").evaluate("e => { e.focus(); e.click(); setTimeout(() => e.click(), 100) }")
    expect(page.get_by_text("Saved.").first).to_be_visible()
    expect_log(page, "60 None 1 []")
    expect(page.get_by_text("A colleague")).to_have_count(0)

    colleague = page.context.new_page()
    visit(colleague, address)
    enter(colleague, "Score", 20)
    button(colleague, "Save").dblclick()
    expect_log(colleague, "60 None 1 []", "20 None 1 []")
    page.bring_to_front()
    enter(page, "Score", 90)
    for _ in range(2):
        button(page, "Save").click()
        settle(page)
        expect(page.get_by_text("A colleague saved 20.")).to_be_visible()
    expect(page.get_by_label("Score")).to_have_value("90")
    press(page, "Replace theirs")
    expect_log(page, "60 None 1 []", "20 None 1 []", "90 None 1 []")

    colleague.bring_to_front()
    press(colleague, "Nothing")
    expect(colleague.get_by_label("Score")).to_have_value("90")  # an unedited form follows the store
    button(colleague, "Remove a").dblclick(delay=400)  # by then "Remove b" is under the pointer
    press(colleague, "Nothing")
    expect(colleague.get_by_role("button", name="Remove")).to_have_count(2)
    press(colleague, "Import")
    expect(colleague.get_by_text("A colleague was first.")).to_be_visible()


@pytest.mark.slow
def test_an_unfinished_field_stops_the_save(page, address):
    visit(page, address)
    score, day, save = page.get_by_label("Score"), page.get_by_test_id("stDateInput"), button(page, "Save")
    for typed, words in (("850", "From 0 to 100"), ("7.5", "No fractions")):
        score.fill(typed)
        save.click()
        assert (note(score), note(save)) == (f'"{words}"', '"Not saved. Check “Score”."')
    score.fill("")
    save.click()
    expect(page.get_by_text("Nothing was saved. Fill in “Score”.")).to_be_visible()
    score.fill("70")
    for typed, leave in (("2030-01", "Escape"), ("2030-02-30", "Escape"), ("1999-01-01", "Enter")):
        type_days(day, typed)
        page.keyboard.press(leave)
        save.click()
        assert note(save) == '"Not saved. Check “Last day”."', typed
    type_days(day, "2030-01-07")
    page.keyboard.press("Escape")
    page.get_by_role("combobox", name="Tags").press_sequentially("pool")
    page.keyboard.press("Tab")
    save.click()
    assert note(save) == '"Not saved. Check “Tags”."'
    page.get_by_role("combobox", name="Tags").fill("pool")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    save.click()
    expect_log(page, "70 2030-01-07 1 ['pool']")


@pytest.mark.slow
def test_a_faulty_date_is_quoted_and_stops_the_save_until_it_is_entered_again(page, address):
    visit(page, address)
    day, save = page.get_by_test_id("stDateInput"), button(page, "Save")
    for typed, words in (("2030-01", "Not complete: 2030-01-dd"), ("2030-02-30", "No such day: 2030-02-30")):
        type_days(day, typed)
        page.keyboard.press("Escape")
        day.get_by_role("spinbutton").first.click()
        page.keyboard.press("Escape")
        save.click()
        assert note(day).startswith(f'"{words}')
        assert note(save) == '"Not saved. Check “Last day”."'
    day.get_by_role("spinbutton").first.click()
    page.get_by_test_id("stDateInputCalendar").get_by_text("15", exact=True).click()
    save.click()
    expect(page.get_by_text("2030-02-15").first).to_be_visible()

    settle(page)
    type_days(day, "2030")
    page.keyboard.press("Escape")
    assert note(day).endswith('or press Delete"')
    expect(day.get_by_role("spinbutton").first).to_have_text(
        "yyyy"
    )  # Streamlit drops the entry after a moment
    page.keyboard.press("Delete")
    page.keyboard.press("Escape")
    save.click()
    expect_log(page, "50 2030-02-15 1 []", "50 None 1 []")


@pytest.mark.slow
@pytest.mark.parametrize("waiting", ["", "&waiting=Saving"])
def test_a_dialog_opens_on_what_is_stored(page, address, waiting):
    visit(page, address + waiting)
    dialog = page.get_by_role("dialog")
    button(page, "Change").dblclick(delay=300)
    choose(dialog, "Test", "Two")
    dialog.get_by_label("Score").fill("10")
    dialog.get_by_role("button", name="Close").click()
    press(page, "Change")
    expect(dialog.get_by_label("Score")).to_have_value("50")
    dialog.get_by_label("Score").fill("55")
    page.keyboard.press("Enter")
    expect_log(page, "55 None 1 []")
    expect(dialog).to_have_count(0)


@pytest.mark.slow
def test_a_dialog_shows_nothing_of_its_last_opening_while_the_page_still_runs(page, address):
    visit(page, f"{address}&slow=1")
    dialog = page.get_by_role("dialog")
    for typed in ("10", "20", "30"):
        button(page, "Change").click()
        dialog.get_by_label("Score").first.wait_for()
        assert {"10", "20"}.isdisjoint(box.input_value() for box in dialog.get_by_label("Score").all())
        expect(dialog.get_by_label("Score")).to_have_value("50")
        settle(page)
        dialog.get_by_label("Score").fill(typed)
        dialog.get_by_role("button", name="Close").click()


@pytest.mark.slow
def test_what_follows_a_save_takes_its_result(page, address):
    visit(page, address)
    button(page, "Count").click()
    expect(page.get_by_text("Counted.")).to_be_visible()
    expect(page).to_have_url(f"{address}&rows=3")


@pytest.mark.slow
def test_choices_keep_their_ids_when_labels_change_and_hidden_edits_are_kept(page, address):
    visit(page, f"{address}&keep=1")
    choose(page, "Shown", "y draft")
    choose(page, "Test", "Two draft")
    type_days(page.get_by_test_id("stDateInput"), "2030-01-07")
    page.keyboard.press("Enter")
    for click in ("Relabel", "Nothing"):
        press(page, click)
    for _ in range(2):
        page.get_by_text("Another view").click()
        settle(page)
    expect(page.get_by_role("combobox", name="Shown")).to_have_value("y running")
    expect(page.get_by_role("combobox", name="Test")).to_have_value("Two running")
    button(page, "Save").click()
    expect_log(page, "50 2030-01-07 2 []")
    assert page.url.endswith("test=y")


def test_a_field_that_comes_back_is_sent_its_value_even_to_a_browser_that_is_behind(app):
    address = f"?store={uuid4()}&keep=1"
    with open_tab(app) as tab:
        reported = [(tab.open(address).elements("selectbox")[0], "Two draft")]
        assert not tab.open(address, choices=reported).elements("selectbox")[0].set_value
        tab.open(f"{address}&hide=1", choices=reported)
        box = tab.open(address, choices=reported).elements("selectbox")[0]
    assert (box.set_value, box.raw_value) == (True, "Two draft")


def test_no_page_makes_its_own_form_dialog_or_labels():
    """Each of these has a shared counterpart in `widgets.forms` or `widgets.bound`, which loses no edit."""
    sources = [*Path("rankdesk/console").rglob("*.py"), *Path("pages").glob("*.py")]
    found = [
        f"{path}:{node.lineno}"
        for path in sources
        if path.name not in ("forms.py", "bound.py") or path.parent.name != "widgets"
        for node in ast.walk(ast.parse(path.read_text()))
        if (isinstance(node, ast.keyword) and node.arg == "format_func")
        or (isinstance(node, ast.Attribute) and ast.unparse(node) in ("st.form", "st.dialog"))
    ]
    assert len(sources) > 100
    assert found == []


@pytest.mark.slow
def test_text_is_copied_as_it_was_given(page, address):
    visit(page, address)
    texts = page.locator(".st-key-texts")
    given = [
        "ana@example.com",
        ":smile: :material/home: :red[x]",
        "www.example.com http://a.b -> c -- d >= 1",
    ]
    expect(texts.locator("p")).to_have_count(6)
    assert texts.locator("p").all_inner_texts() == [text for text in given for _ in range(2)]
    expect(texts.locator("a")).to_have_count(0)
