import pytest

from tests.merchandising.publishing.changes import guests_get

pytestmark = pytest.mark.usefixtures("markets")


def test_a_strategy_is_exported_edited_imported_published_and_rolled_back(command, tmp_path):
    def first_home():
        return command("rank", "--market", "Nashville", "--format", "json").json["results"][0]["home_id"]

    path = tmp_path / "my strategy.json"
    command("strategy", "copy", "priority", "Groups")
    path.write_text(command("strategy", "export", "Groups").out.replace("25.0", "400"), "utf-8-sig")
    assert "Would be saved as version 2" in command("strategy", "import", path, "--dry-run").err
    assert "Saved as version 2 of Groups" in command("strategy", "import", path).err
    assert "Nothing to do" in command("strategy", "import", path).err
    assert command("strategy", "diff", "Groups").out == "Capacity, weight: 25 → 400\n"
    assert "Capacity (weight: 25;" in command("strategy", "show", "Groups@1").out
    assert first_home() == "Nashville-1"

    assert command("strategy", "publish", "Groups").code == 0
    assert first_home() == "Nashville-80"
    assert command("strategy", "list", "--format", "json").json[-1]["in_use"] == ["live as the default"]
    assert "while it is live" in command("strategy", "delete", "Groups").err

    assert "to onion" in command("strategy", "rollback").err
    assert first_home() == "Nashville-1"
    assert command("strategy", "delete", "Groups").code == 0
    assert "Groups" not in command("strategy", "list").out


def test_a_schedule_is_listed_with_the_number_that_cancels_it(command):
    command("strategy", "publish", "newest", "--market", "Basel", "--at", "2090-07-01 09:00")
    (plan,) = command("strategy", "live", "--format", "json").json["scheduled"]
    assert (plan["market"], plan["strategy"], plan["from"]) == (
        "Basel",
        "newest@1",
        "2090-07-01T07:00:00+00:00",
    )
    assert (
        f"number {plan['number']}: newest in Basel from 1 July 2090, 09:00 CEST"
        in command("strategy", "live").out
    )
    assert command("strategy", "cancel", plan["number"]).code == 0
    assert command("strategy", "live", "--format", "json").json["scheduled"] == []


def test_publishing_says_whom_it_misses_and_what_a_market_lacks(command, desk):
    command("strategy", "publish", "distance", "--market", "Nashville")
    said = command("strategy", "publish", "price").err
    assert "Nashville keeps its own" in said and "No home in Basel has a value for “Price”" in said
    command("strategy", "follow-default", "--market", "Nashville")
    assert guests_get(desk) == "price@1"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["publish", "price", "--market", "Atlantis"], "There are: Basel, Nashville"),
        (["publish", "price", "--at", "01/02/2090"], "not a time such as"),
        (["import", "absent.json"], "No such file"),
        (["diff", "onion"], "Name a second strategy"),
    ],
)
def test_a_refusal_names_its_cause(command, desk, arguments, cause):
    result = command("strategy", *arguments)
    assert result.code and cause in result.err and not result.out
    assert guests_get(desk) == "onion@1"


def test_a_reason_that_is_too_long_publishes_nothing(command):
    assert "can have 500 characters" in command("strategy", "publish", "newest", "--reason", "x" * 501).err
    assert "newest" not in command("strategy", "live").out
