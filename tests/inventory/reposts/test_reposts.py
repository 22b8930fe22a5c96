import os
import shutil
from datetime import date

import imagehash
import pytest
from PIL import Image
from playwright.sync_api import expect

from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import ConflictError
from rankdesk.ingest.updates.homes import HomeUpdate, update_homes
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.reposts.matches import overrule, reposts_in, withdraw_ruling
from rankdesk.merchandising.history import list_changes, undo
from tests.inventory.reposts.photos import add_photos, photo
from tests.strategies.builders import home
from tests.support.browsing import click_twice, press, visit
from tests.support.stock import add_homes, order_of

COLLEAGUE = Actor("bo", Role.ADMIN)
HERE = ("--market", "Nashville")
EVERYONE = {"old", "copy", "next-door", "elsewhere"}


@pytest.fixture
def street(desk):
    def one(home_id, address, year):
        return home(home_id, name=f"The {home_id} flat", address=address, listed_on=date(year, 1, 1))

    homes = [one("old", "12 Main Street", 2020), one("copy", "12 MAIN ST., Nashville", 2025)]
    add_homes(desk, [*homes, one("next-door", "12 Main St", 2021), one("elsewhere", "9 Oak Ave", 2022)])


@pytest.fixture
def matched(desk, street):
    add_photos(desk, {"old": [-1, 0], "copy": [-2, 1], "elsewhere": [-1, 0]})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The copy has the old home's photos, saved in other ways. Next door shows the same lobby."""
    folder = tmp_path_factory.mktemp("photos")
    lobby, kitchen, bedroom, *others = map(photo, range(5))
    for name, photos in (("old", [lobby, kitchen, bedroom]), ("next-door", [lobby, *others])):
        (folder / name).mkdir()
        for number, one in enumerate(photos):
            one.save(folder / name / f"{number}.jpg", quality=92)
    lobby.resize((200, 150)).save(folder / "copy.JPG", quality=30)
    kitchen.resize((900, 620)).save(folder / "copy_2.webp", quality=40, method=0)
    (turned := Image.Exif())[0x0112] = 6  # as a phone that is held upright saves it
    bedroom.resize((320, 240)).rotate(90, expand=True).save(folder / "copy (3).jpeg", exif=turned)
    kitchen.save(folder / "elsewhere-1.jpg")
    return folder


def hidden(desk):
    return EVERYONE - set(order_of(desk, strategy="balanced"))


def test_resized_and_recompressed_photos_give_a_copy_away(desk, street, command, folder):
    assert "Re-posts: 1, where there were 0" in command("import", "photos", folder, "--dry-run").err
    assert not hidden(desk)
    assert command("import", "photos", folder, "--format", "json").json["added"] == 4
    assert hidden(desk) == {"copy"}
    [match] = command("reposts", "list", *HERE, "--format", "json").json["matches"]
    assert (match["stays"], match["why"]) == ("old", "it was listed first")
    assert match["homes"][1]["matching_photos"] == 3
    assert command("import", "photos", folder, "--format", "json").json["unchanged"] == 4


def test_supplied_hashes_match_a_folders_and_replace_a_homes_photos(desk, street, command, folder, tmp_path):
    command("import", "photos", folder)
    file, hashes = tmp_path / "hashes.csv", [imagehash.phash(photo(seed)) for seed in range(3)]
    file.write_text(
        f'Listing ID,pHash\nnext-door,"{hashes[0]}, 0x{hashes[1]}"\nnext-door,{hashes[2]}\ncopy,\n'
    )
    assert command("import", "photos", file).code == 0
    assert hidden(desk) == {"next-door"}
    file.write_text(f"id,hash\ncopy,{hashes[0]}\nold,1.23457E+15\nnobody,{hashes[0]}\n")
    refusal = command("import", "photos", file).err
    assert "Row 3, column “hash”: “1.23457E+15” is not a hash of 16" in refusal
    assert "“nobody” is not the id of a stored home" in refusal


def test_bad_and_huge_images_are_named_and_change_nothing(desk, street, command, tmp_path):
    for name in ("old", "copy", "nobody", "old_1"):
        photo(0, (160, 120)).save(tmp_path / f"{name}.jpg")
    assert "nobody.jpg is not named after a stored home" in command("import", "photos", tmp_path).err
    (tmp_path / "nobody.jpg").rename(tmp_path / "notes.txt")
    os.truncate(tmp_path / "old_1.jpg", 1500)
    (tmp_path / "old_2.png").write_text("<html>")
    Image.new("1", (9000, 8000)).save(tmp_path / "old_3.png", compress_level=1)
    (tmp_path / "old_4.jpg").touch()
    os.truncate(tmp_path / "old_4.jpg", 51_000_000)
    refusal = command("import", "photos", tmp_path).err
    for cause in ("1.jpg is damaged", "2.png is not a JPEG", "more than 64 megapixels", "larger than 50 MB"):
        assert cause in refusal
    assert not hidden(desk)
    assert "Skipped 4 photos" in command("import", "photos", tmp_path, "--skip-bad-rows").err
    assert hidden(desk) == {"copy"}


def test_matches_follow_every_way_of_changing_a_home(desk, actor, matched, command, tmp_path):
    assert hidden(desk) == {"copy"}
    edit_home(desk, actor, "old", {"address": "9 Oak Avenue"})
    assert hidden(desk) == {"elsewhere"}
    undo(desk, actor, list_changes(desk, actor)[0].id)
    assert hidden(desk) == {"copy"}
    update_homes(desk, actor, [HomeUpdate(id="old", address=None)])
    assert not hidden(desk)
    (tmp_path / "homes.csv").write_text("id,address\nelsewhere,12 Main St\n")
    assert command("import", "homes", tmp_path / "homes.csv", *HERE).code == 0
    assert hidden(desk) == {"copy"}
    edit_home(desk, actor, "elsewhere", {"active": False})
    [match] = command("reposts", "list", *HERE, "--format", "json").json["matches"]
    assert (match["stays"], match["why"]) == ("copy", "it is the only active copy")
    assert hidden(desk) == {"elsewhere"}


def test_an_overruled_match_outlasts_new_photos_until_it_is_taken_back(desk, actor, matched, command):
    assert "Give a reason" in command("reposts", "overrule", "copy", "--reason", " ").err
    assert "not matched" in command("reposts", "overrule", "elsewhere", "--reason", "Why").err
    assert command("reposts", "overrule", "copy", "--reason", "Twin flats").code == 0
    record = list_changes(desk, actor)[0]
    assert (record.summary, record.reason) == ("Ruled that home copy is no copy of old", "Twin flats")
    add_photos(desk, {"copy": [-1, 0]})
    assert not hidden(desk)
    [ruling] = command("reposts", "list", *HERE, "--format", "json").json["overruled"]
    assert (ruling["other_ids"], ruling["actor"]) == (["old"], record.actor)
    assert command("reposts", "take-back", "old").code == 0
    assert hidden(desk) == {"copy"}
    assert "has been overruled" in command("reposts", "take-back", "old").err


@pytest.mark.slow
def test_staff_add_a_folder_overrule_and_take_back_in_the_console(desk, street, console, page, folder):
    visit(page, f"{console.url}/health?view=reposts")
    press(page, "Add photos")
    page.locator("input[type=file]").set_input_files(folder)
    expect(page.get_by_role("dialog").get_by_text("old/2.jpg")).to_be_attached()
    press(page, "Import and match")
    expect(page.get_by_text("Because it was listed first")).to_be_visible()
    press(page, "Not a re-post")
    page.get_by_label("Reason").fill("Twin flats")
    press(page, "Overrule the match")
    expect(page.get_by_text("No re-posts among 4 listings")).to_be_visible()
    page.get_by_text("Overruled", exact=True).click()
    expect(page.get_by_text("The copy flat (copy) is no copy of The old flat (old)")).to_be_visible()
    expect(page.get_by_text("Twin flats ·")).to_be_visible()
    press(page, "Take back")
    expect(page.get_by_text("1 re-post of 1 home")).to_be_visible()
    assert hidden(desk) == {"copy"}


def test_a_ruling_covers_only_the_match_that_was_seen(desk, actor, matched):
    add_photos(desk, {"next-door": [-1, 0]})
    with pytest.raises(ConflictError, match="has since gained next-door"):
        overrule(desk, actor, "copy", "Twin flats", seen=["old", "copy"])
    overrule(desk, COLLEAGUE, "copy", "Twin flats")
    with pytest.raises(ConflictError, match="bo has since ruled that home copy is no copy"):
        overrule(desk, actor, "copy", "Twin flats", seen=["old", "next-door", "copy"])


def test_taking_a_ruling_back_twice_spares_the_rulings_about_other_homes(desk, actor, matched):
    add_photos(desk, {"next-door": [-1, 0]})
    for home_id in ("next-door", "copy"):
        overrule(desk, actor, home_id, "Twin flats")
    market = desk.snapshot().market("Nashville")
    latest, other = reposts_in(desk, actor, market).overruled
    withdraw_ruling(desk, COLLEAGUE, "copy", ruling_id=latest.id)
    with pytest.raises(ConflictError, match="bo has since"):
        withdraw_ruling(desk, actor, "copy", ruling_id=latest.id)
    assert reposts_in(desk, actor, market).overruled == [other]


@pytest.mark.slow
def test_each_form_of_the_page_opens_afresh_and_writes_once(
    desk, actor, street, console, page, folder, tmp_path
):
    dialog, mixed = page.get_by_role("dialog"), shutil.copytree(folder, tmp_path / "photos")
    (mixed / "old" / "broken.jpg").write_text("not a photo")
    visit(page, f"{console.url}/health?view=reposts")
    press(page, "Add photos")
    page.locator("input[type=file]").set_input_files(mixed)
    expect(dialog.get_by_text("old/2.jpg")).to_be_attached()
    press(page, "Import and match")
    expect(dialog.get_by_test_id("stAlert")).to_contain_text("Tick “Skip photos that cannot be used”")
    dialog.get_by_text("Skip photos that cannot be used", exact=True).click()
    click_twice(dialog.get_by_role("button", name="Import and match"))

    press(page, "Not a re-post")
    dialog.get_by_label("Reason").fill("A second thought")
    dialog.get_by_role("button", name="Close").click()
    press(page, "Not a re-post")
    expect(dialog.get_by_label("Reason")).to_have_value("")
    dialog.get_by_label("Reason").fill("Twin flats")
    click_twice(dialog.get_by_role("button", name="Overrule the match"))
    page.get_by_text("Overruled", exact=True).click()
    click_twice(page.get_by_role("button", name="Take back"))
    expect(page.get_by_text("1 re-post of 1 home")).to_be_visible()
    expect(page.get_by_text("Nothing was")).to_have_count(0)
    assert [one.action for one in list_changes(desk, actor)[:4]] == ["repost", "repost", "import", "import"]
    assert list_changes(desk, actor)[3].summary == "Added homes"

    page.get_by_text("Matches", exact=True).first.click()
    press(page, "Not a re-post")
    overrule(desk, COLLEAGUE, "copy", "Seen for myself")
    dialog.get_by_label("Reason").fill("Twin flats")
    press(page, "Overrule the match")
    expect(dialog.get_by_test_id("stAlert")).to_contain_text("bo has since ruled")
