"""From two imported files to a draft, as a user would."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest

from benchmarks.learning_world import QUALITIES, World
from rankdesk.analysis.learning import drafts, fitting
from rankdesk.analysis.learning.candidate_features import candidate_feature_names
from rankdesk.analysis.learning.reports import Plan
from rankdesk.analysis.learning.runs import list_runs, run_in_process
from rankdesk.core.actors import SYSTEM
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import copy_strategy
from tests.conftest import keep_copy, restore_copy
from tests.strategies.builders import catalog_of, home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows

TRAIN = "train", "--market", "Town", "--save-as", "learned"


@pytest.fixture(scope="module")
def _town(_shared_desk, tmp_path_factory):
    restore_copy(_shared_desk, "fresh")
    world = World("Town", 1, homes=300, searches=1200, days=4)
    world.store(_shared_desk, tmp_path_factory.mktemp("town"), as_attributes=True)
    keep_copy(_shared_desk, "town")
    return world


@pytest.fixture
def town(_town, desk):
    restore_copy(desk, "town")
    return _town


@pytest.fixture
def _one_shape(monkeypatch):
    monkeypatch.setattr(fitting, "SHAPES", fitting.SHAPES[:1])


def order(command, strategy):
    found = command("rank", "--market", "Town", "--strategy", strategy, "--all", "--format", "json").json
    return [one["home_id"] for one in found["results"]]


@pytest.mark.slow
def test_a_draft_learns_true_appeal_from_newest_first_pages_and_travels_in_a_file(
    town, desk, command, tmp_path
):
    report = command(*TRAIN, "--format", "json").json
    ranked = order(command, "learned")
    assert town.true_ndcg(-np.array([ranked.index(one) for one in town.ids])) > 0.96
    assert desk.snapshot().registry.live(None, datetime.now(UTC)).name == "onion"
    assert {one["feature"] for one in report["leanings"][:3]} <= {f"attributes.{name}" for name in QUALITIES}
    assert report["training"]["stand_ins"] == ["attributes.serial"] and not report["warnings"]
    assert "earliest known values" in " ".join(report["notes"])
    assert report["attention"][9]["attention"] == pytest.approx(1 / 10, rel=0.3)
    assert report["headline"] == "“learned (version 1)” puts booked homes higher than the live “onion”"
    again = command("evaluate", "learned", "--market", "Town", "--format", "json").json
    assert (again["searches"], again["strategy"]) == (report["searches"], report["strategy"])
    assert report["searches"] + report["training"]["booked_searches"] == town.booked.any(axis=1).sum()

    exported, path = json.loads(command("strategy", "export", "learned").out), tmp_path / "learned.json"
    restore_copy(desk, "town")
    altered = exported["models"][0] | {"trees": exported["models"][0]["trees"][:-200]}
    for models, refusal in (([], "not in this database"), ([altered], "altered"), (exported["models"], "")):
        path.write_text(json.dumps(exported | {"models": models}))
        outcome = command("strategy", "import", path)
        assert refusal in outcome.err and outcome.code == bool(refusal)
    assert sorted(order(command, "learned")[:50]) == sorted(ranked[:50])


@pytest.mark.slow
def test_a_replay_of_the_logged_sort_scores_as_the_log_and_position_flatters_it(town, desk):
    report = run_in_process(desk, SYSTEM, desk.snapshot().market("Town"), Plan(strategy="newest"))
    assert report.strategy.ndcg == pytest.approx(report.logged.ndcg, abs=0.01)
    assert report.strategy.ndcg > report.live.ndcg + 0.2
    assert report.strategy.corrected_ndcg == pytest.approx(report.live.corrected_ndcg, abs=0.1)


def test_a_replay_needs_no_feature_to_vary(town, desk, monkeypatch):
    monkeypatch.setattr("rankdesk.analysis.learning.examples.MIN_KNOWN_VALUES", 10**9)
    rows(desk, "DELETE FROM searches WHERE substr(id, 7)::int > 100")
    assert (
        run_in_process(desk, SYSTEM, desk.snapshot().market("Town"), Plan(strategy="newest")).strategy.ndcg
        > 0.3
    )


@pytest.mark.usefixtures("_one_shape")
def test_a_model_that_repeats_the_old_order_gets_a_warning(town, desk, command):
    # So far down the page, the positions explain little, and age takes the credit for them.
    rows(desk, "UPDATE search_pages SET first_position = 201")
    left_out = [word for name in QUALITIES for word in ("--without", f"attributes.{name}")]
    outcome = command(*TRAIN, *left_out, "--without", "click_rate", "--without", "booking_rate")
    assert "rests on “Time since listing”, which the logged pages were sorted by" in outcome.out


@pytest.mark.usefixtures("_one_shape")
def test_propensity_weights_come_from_the_shuffled_searches_and_the_model_joins_onion(town, desk, command):
    assert "need 50 shuffled searches" in command(*TRAIN, "--propensity").err
    rows(desk, "UPDATE searches SET randomized = true")  # age has no effect, so the order is as good as drawn
    report = command(*TRAIN, "--propensity", "--base", "onion", "--format", "json").json
    assert [one["position"] for one in report["attention"] if one["shuffled"]] == [3, 4, 5, 6, 7, 8]
    assert report["attention"][3]["attention"] == pytest.approx(1 / 4, rel=0.4)
    library = desk.snapshot().registry
    draft, onion = library.find("learned").strategy, library.find("onion").strategy
    assert (draft.signals[:-1], draft.onion) == (onion.signals, onion.onion)


@pytest.mark.slow
@pytest.mark.usefixtures("_one_shape")
def test_nightly_drafts_do_not_pile_up_or_go_live_and_no_used_model_is_lost(town, desk, command, monkeypatch):
    monkeypatch.setattr(drafts, "MAX_NIGHTLY_DRAFTS", 1)
    rows(desk, "DELETE FROM searches WHERE substr(id, 7)::int > 400")

    def night(last=None):
        rows(desk, f"DELETE FROM searches WHERE substr(id, 7)::int > {last or 400}")
        outcome = command("jobs", "run", "train")
        assert outcome.code == 0, outcome.err
        return outcome.out + outcome.err

    night()
    assert "No booking has come" in night()
    publish(desk, SYSTEM, "nightly Town", "Town")
    night(380)
    copy_strategy(desk, SYSTEM, "nightly Town", "kept")
    night(360)
    night(340)
    snapshot = desk.snapshot()
    versions = [one for one in snapshot.registry.versions if not one.is_built_in]
    assert [one.reference for one in versions] == ["nightly Town@1", "kept@1", "nightly Town@4"]
    assert snapshot.catalog.learned.models.keys() == {one.strategy.signals[1].model for one in versions}
    assert snapshot.registry.live(snapshot.market("Town").id, datetime.now(UTC)) == versions[0]
    assert len(snapshot.catalog.learned.engagement_in(snapshot.market("Town").id).counts) == 300
    assert "No draft was made. Training needs at least 100" in night(50)


def test_what_cannot_be_trained_is_refused_with_its_cause_and_saves_nothing(desk, command):
    add_homes(desk, [home("a")], "Town")
    copy_strategy(desk, SYSTEM, "priority", "mine")
    before = desk.snapshot().registry.versions
    for more, cause in (
        ((), "needs at least 100 searches that ended in a booking, and Town has 0"),
        (("--save-as", "onion"), "built in"),
        (("--save-as", "mine"), "with no model"),
        (("--base", "reviews"), "plain sort"),
        (("--without", "id"), "no feature “id”"),
    ):
        outcome = command(*TRAIN, *more)
        assert outcome.code == 1 and cause in outcome.err
    assert desk.snapshot().registry.versions == before
    assert len(list_runs(desk, SYSTEM, desk.snapshot().market("Town"))) == 1


def test_attributes_that_only_name_homes_are_not_offered():
    def attributes(n):
        alike = dict.fromkeys(("host_id", "listingId", "Zip", "lat", "paid", "grid_score"), n % 3)
        return alike | {"ticket": 7000 + n, "margin": n / 7}

    catalog = catalog_of([home(str(n), attributes=attributes(n)) for n in range(40)])
    names, stand_ins = candidate_feature_names(catalog, catalog.markets[1])
    kept, left = ({name.partition("attributes.")[2] for name in own} - {""} for own in (names, stand_ins))
    assert (kept, left) == (
        {"paid", "grid_score", "margin"},
        {"host_id", "listingId", "Zip", "lat", "ticket"},
    )
