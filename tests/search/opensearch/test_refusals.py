"""What needs no OpenSearch: refusals, and the printed query. tests/services has the rest."""

import json
import socket
import sys
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from rankdesk.analysis.experiments.managing import create_experiment
from rankdesk.api.serving.requests import PageRequest
from rankdesk.api.serving.searches import guest_query
from rankdesk.core.errors import RankdeskError, UnavailableError
from rankdesk.core.settings import Settings
from rankdesk.merchandising.publishing.publications import publish, roll_back
from rankdesk.merchandising.publishing.versions import create_strategy
from rankdesk.search.opensearch.backend import Backend
from rankdesk.search.opensearch.scripts import unsupported_signals
from rankdesk.search.opensearch.servable import needs_of
from rankdesk.store.desk import Desk
from strategies.builtin import BUILT_IN
from strategies.signals.field import FieldSignal
from strategies.signals.learned import LearnedSignal
from strategies.strategy import Strategy
from strategies.values import VALUE_LABELS
from tests.analysis.experiments.trials import plan
from tests.strategies.builders import home
from tests.support.browsing import choose, visit
from tests.support.stock import add_homes

TASTE = "OpenSearch cannot run the signal “Member's taste” of personal."


@pytest.fixture
def homes(desk):
    add_homes(desk, [home("a", rating=4.5), home("b", 2)])


@pytest.fixture
def silent_url():
    """Of a port that is ours, and at which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://reader:secret@127.0.0.1:{holder.getsockname()[1]}"


@pytest.fixture
def indexed(desk, silent_url):
    given = desk.settings.model_dump(exclude_defaults=True)
    return Desk(desk.engine, Settings(**given, search_backend="opensearch", opensearch_url=silent_url))


def test_every_value_and_built_in_rule_can_run_and_a_model_cannot():
    for name in VALUE_LABELS:
        assert not unsupported_signals(Strategy(signals=(FieldSignal(field=name),))), name
    assert all(needs_of(rule) for _, strategy in BUILT_IN.values() for rule in strategy.rules)
    assert unsupported_signals(Strategy(signals=(FieldSignal(), LearnedSignal()))) == [LearnedSignal().label]


@pytest.mark.parametrize("url", ["", "http://", "http://:9200", "search:9200", "http://search:port"])
def test_there_is_no_default_address(command, monkeypatch, url):
    monkeypatch.setenv("RANKDESK_OPENSEARCH_URL", url)
    monkeypatch.setitem(sys.modules, "opensearchpy", None)  # so nothing could connect if this broke
    code, _, message = command("opensearch", "sync")
    assert code == 1
    assert "RANKDESK_OPENSEARCH_URL" in message


def test_a_missing_extra_and_a_cluster_that_is_away_take_one_line(command, monkeypatch, silent_url):
    monkeypatch.setenv("RANKDESK_OPENSEARCH_URL", silent_url)
    (line,) = command("opensearch", "sync").err.splitlines()
    assert line.startswith("Error: OpenSearch is not available: ")
    assert "secret" not in line
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    assert "pip install opensearch-py" in command("opensearch", "status").err


def test_while_the_cluster_is_away_nothing_is_answered(indexed, homes):
    with Backend.polling(indexed) as backend:
        assert (backend.health.condition, len(backend.snapshot.catalog.homes)) == ("away", 0)
        with pytest.raises(UnavailableError, match="OpenSearch is not available"):
            guest_query(PageRequest(market="Nashville"), backend.snapshot, indexed.settings)


def test_guests_cannot_be_given_what_the_backend_cannot_run(desk, indexed, actor, homes):
    for reference in ("personal", "balanced"):
        publish(desk, actor, reference)
    before = desk.snapshot().revision
    for attempt in (
        lambda: publish(indexed, actor, "personal", "Nashville"),
        lambda: publish(indexed, actor, "personal", at=datetime.now(UTC) + timedelta(1)),
        lambda: roll_back(indexed, actor),
        lambda: create_experiment(indexed, actor, plan(arms=("onion", "personal")), start=True),
    ):
        with pytest.raises(RankdeskError, match=TASTE):
            attempt()
    assert desk.snapshot().revision == before
    publish(indexed, actor, "revenue")


def test_the_printed_query_is_whole_or_refused(command, homes):
    query = "opensearch", "query", "--market", "Nashville", "--strategy"
    assert TASTE in command(*query, "personal").err
    assert "page rules of balanced: Stale listings, Re-posts" in command(*query, "balanced").err
    requests = command(*query, "balanced", "--without-rules", "--radius-miles", 7).json["requests"]
    assert [(one["ring"], one["take"]) for one in requests] == [
        ("Within 0.25 mi", 3),
        ("0.25–5 mi", 10),
        ("5–10 mi", 10),
    ]


def test_peoples_text_never_reaches_a_script(desk, actor, command, homes):
    text = "x'); return 7; //"
    strategy = Strategy(
        signals=(FieldSignal(field=f"attributes.{text}", modifier="sqrt"),), keyword_relevance=True
    )
    create_strategy(desk, actor, "odd", strategy)
    options = "--keyword", "zebra*", "--tag", text, "--home-type", text, "--attribute", f"{text}={text}"
    printed = command("opensearch", "query", "--market", "Nashville", "--strategy", "odd", *options).out
    parts = []
    json.loads(printed, object_hook=parts.append)
    sources = [part["source"] for part in parts if "source" in part]
    assert len(sources) == 3
    assert not any("return 7;" in source or "zebra" in source for source in sources)
    assert {"labels": f"tags={text}"} in parts
    assert {"words": "zebra"} in parts


@pytest.mark.slow
def test_the_console_shows_a_strategys_query(console, page, homes):
    visit(page, f"{console.url}/strategies?show=balanced")
    page.get_by_role("tab", name="OpenSearch").click()
    expect(page.get_by_text("No query can hold its page rules")).to_be_visible()
    choose(page, "Ring", "5–10 mi")
    expect(page.get_by_test_id("stCode").first).to_contain_text('"distance": "10.002000mi"')
