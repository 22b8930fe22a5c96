import re
from datetime import date

import pytest

from rankdesk.inventory.markets import edit_market
from tests.strategies.builders import CENTRE, home
from tests.support.stock import add_homes

HERE = ["--lat", CENTRE[0], "--lon", CENTRE[1]]


@pytest.fixture(autouse=True)
def _homes(desk):
    add_homes(
        desk,
        [home(f"h{n}", n / 10 + 0.5, capacity=2 + n % 3 * 2, tags=["Pool"] * (n % 2)) for n in range(70)],
    )


def test_pages_join_into_the_whole_order(command):
    pages = [command("rank", *HERE, "--page", page, "--format", "json").json for page in (1, 2, 3)]
    whole = command("rank", *HERE, "--all", "--format", "json").json
    assert [len(page["results"]) for page in pages] == [50, 20, 0]
    assert [one for page in pages for one in page["results"]] == whole["results"]
    assert [one["rank"] for one in whole["results"]] == list(range(1, whole["total"] + 1))


def test_pages_have_the_markets_size(command, desk, actor):
    edit_market(desk, actor, "Nashville", {"page_size": 18})
    page = command("rank", *HERE, "--page", 2, "--format", "json").json
    assert [result["rank"] for result in page["results"]] == list(range(19, 37))
    assert "page 1 of 4" in command("rank", *HERE).err
    assert command("explain", page["results"][0]["home_id"], *HERE, "--format", "json").json["page"] == 2
    assert {ring["body"]["size"] for ring in command("opensearch", "query", *HERE).json["requests"]} == {18}


def test_every_filter_is_an_option(command):
    found = command(
        "rank",
        *HERE,
        "--guests",
        6,
        "--tag",
        "pool",
        "--radius-miles",
        2,
        "--strategy",
        "distance",
        "--format",
        "json",
    )
    assert [(one["home_id"], round(one["distance_miles"], 6)) for one in found.json["results"]] == [
        ("h5", 1),
        ("h11", 1.6),
    ]


def test_explain_agrees_with_rank_at_any_depth(command):
    last = command("rank", *HERE, "--all", "--format", "json").json["results"][-1]
    why = command("explain", last["home_id"], *HERE, "--format", "json").json
    assert (why["rank"], why["page"], why["excluded_by"]) == (70, 2, [])
    assert sum(part["points"] for part in why["parts"]) == pytest.approx(last["score"], abs=1e-9)


def test_explain_names_every_filter_that_removed_a_home(command):
    search = [*HERE, "--guests", 6, "--tag", "Pool"]
    why = command("explain", "h0", *search, "--format", "json").json
    assert (why["rank"], [one["filter"] for one in why["excluded_by"]]) == (None, ["guests", "tags"])
    assert "Sleeps 2; the search was for 6" in command("explain", "h0", *search).out


def test_an_empty_result_says_why_on_standard_error(command):
    result = command("rank", *HERE, "--guests", 9, "--format", "json")
    assert result.json["total"] == 0
    assert "none is known to sleep 9 guests" in result.err


def test_a_refusal_is_one_line_and_a_failing_status(command):
    result = command("explain", "nobody", *HERE)
    assert result == (1, "", "Error: There is no home with the id “nobody”.\n")


def test_a_name_cannot_steer_the_terminal(desk, command):
    add_homes(desk, [home("x", 0, name="\x1b[2J[bold]Loft\nrow two")])
    assert command("rank", *HERE, "--page-size", 1).out.splitlines()[1].endswith("[2J[bold]Loft row two")
    assert "\x1b" not in command("explain", "x", *HERE).out


def test_a_priority_is_worked_out_set_listed_and_undone(command):
    def rank_of():
        return command("explain", "h69", *HERE, "--format", "json").json["rank"]

    before = rank_of()
    needed = command("priority", "needed", "h69", *HERE, "--rank", 12, "--format", "json").json
    assert command("priority", "set", "h69", needed["priority"], "--reason", "Asked").code == 0
    assert rank_of() == needed["rank"] <= 12
    (listed,) = command("priority", "list", "--market", "Nashville", "--format", "json").json
    assert (listed["priority"], listed["state"], listed["reason"]) == (
        needed["priority"],
        "standing",
        "Asked",
    )
    assert command("undo", command("history", "h69", "--format", "json").json[0]["id"]).code == 0
    assert rank_of() == before


def test_a_dated_priority_shows_as_of_its_days_and_can_be_ended(command):
    def leader(*more):
        return command("rank", *HERE, "--strategy", "priority", *more, "--format", "json").json["results"][0][
            "home_id"
        ]

    command(
        "priority", "set", "h69", 100, "--from", "2090-01-01", "--until", "2090-01-31", "--reason", "Later"
    )
    assert leader() != leader("--as-of", "2090-01-31") == "h69"
    assert "dated priority wins" in command("priority", "set", "h69", 10, "--reason", "Now").err
    command("priority", "end", "h69", "--reason", "No longer")
    assert leader("--as-of", "2090-01-31") != "h69"


def test_suggestions_are_saved_only_when_accepted(command):
    suggest = ["priority", "suggest", "--market", "Nashville", "--format", "json"]
    listed = ["priority", "list", "--market", "Nashville", "--format", "json"]
    proposed = {one["home_id"] for one in command(*suggest).json}
    assert proposed
    assert command(*listed).json == []
    command(*suggest, "--accept")
    assert {one["home_id"] for one in command(*listed).json} == proposed


def test_a_market_setting_changes_how_distances_read(command):
    assert command("market", "set", "nashville", "distance_unit=km").code == 0
    assert command("market", "list", "--format", "json").json[0]["distance_unit"] == "km"
    assert "0.8 km" in command("rank", *HERE, "--strategy", "distance").out


def test_a_search_with_dates_prints_totals_offered_dates_and_alternatives(command, desk):
    blocked = [date(2090, 7, 11)]
    add_homes(desk, [home("lodge", capacity=14, price=300, cleaning_fee=90.5, blocked=blocked)])
    search = [*HERE, "--guests", 12, "--check-in", "2090-07-10", "--check-out", "2090-07-12"]

    empty = command("rank", *search)
    assert "From 2090-07-09 to 2090-07-11: 1 home." in empty.err
    nearest = command("rank", *search, "--format", "json").json["alternatives"]["dates"][0]
    assert nearest == {"check_in": "2090-07-09", "check_out": "2090-07-11", "total": 1}

    (result,) = command("rank", *search, "--flex-days", 2, "--format", "json").json["results"]
    offered = [result[name] for name in ("price", "total_price", "check_in", "check_out")]
    assert offered == [300, 690.5, "2090-07-09", "2090-07-11"]
    assert re.search(r"2090-07-09 +\$690\.50", command("rank", *search, "--flex-days", 2).out)
    explained = command("explain", "lodge", *search, "--flex-days", 2).out
    assert "The stay from 2090-07-09 costs $690.50 with fees, before taxes." in explained
    assert "need a check-in" in command("rank", *HERE, "--flex-days", 2).err
