"""Every registered filter works in every front. A new filter is tested here without an edit."""

import csv
import importlib
import inspect
import operator
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import get_args
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
import pytest
import typer
from playwright.sync_api import expect

import strategies.filters
from rankdesk.analysis.rank_reports.causes import describe_causes
from rankdesk.analysis.rank_reports.search_check import WITHOUT_STAFF_OPTIONS, check_search, levers_for_search
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.api.serving.requests import GuestRequest
from rankdesk.cli.app import app
from rankdesk.console.guests.text import describe_logged_search
from rankdesk.console.rank_reports.search_links import parse_search_parameters, search_parameters
from rankdesk.console.widgets.search_filters import PANEL_ROWS
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.events.columns import COLUMN_KINDS, EVENTS
from rankdesk.search.opensearch.clauses import IndexClauses
from rankdesk.search.opensearch.documents import build_documents
from rankdesk.search.opensearch.exclusions import stand_in_home
from rankdesk.search.searches import SearchRequest, parse_search
from rankdesk.tracking.events.replay import replay
from strategies.builtin import BUILT_IN
from strategies.candidates import Candidates
from strategies.engine import rank
from strategies.explain import exclusions, why_empty
from strategies.filters import FILTER_OF_OPTION, FILTERS, OPTIONS
from strategies.filters.base import Filter, OptionFilter
from strategies.filters.numbers import Bedrooms
from strategies.filters.options import NUMERIC_KINDS, Option, OptionKind
from tests.api.callers import Caller, body, fault, ids, until
from tests.strategies.builders import catalog_of
from tests.support.browsing import choose, enter, press, visit
from tests.support.filters import (
    CATALOG,
    HOMES,
    add_varied_homes,
    example,
    passing,
    search_with,
    values_to_try,
)
from tests.support.manual import ROOT
from tests.support.servers import running_api
from tests.support.stock import query_of
from tests.tracking.events.guests import rows

STRATEGY = BUILT_IN["priority"][1]
PARTS = ("filter", "must", "should", "must_not")
COMPARISONS = {"gte": operator.ge, "gt": operator.gt, "lte": operator.le, "lt": operator.lt}
EVERY_ID = {one["id"] for one in HOMES}


@dataclass(frozen=True)
class Case:
    """One option with a value that only some of the homes pass."""

    option: Option

    @property
    def given(self):
        return {self.option.name: example(self.option.name)}

    @property
    def texts(self):
        """The value as an address, a command or a file spells it."""
        value = example(self.option.name)
        return list(value) if self.option.is_list else [str(value)]

    @property
    def search(self):
        return search_with(self.given)

    @property
    def filter(self):
        [made] = FILTER_OF_OPTION[self.option.name].of(self.search)
        return made

    @property
    def words(self):
        return self.filter.asks_for(self.search)

    @property
    def kept(self):
        return passing(self.given)

    @property
    def failed(self):
        return sorted(EVERY_ID - self.kept)


@pytest.fixture(params=OPTIONS)
def case(request):
    return Case(OPTIONS[request.param])


@pytest.fixture
def town(desk):
    add_varied_homes(desk)
    return desk


@pytest.fixture(scope="module")
def server(_shared_desk, tmp_path_factory):
    url = _shared_desk.settings.database_url.get_secret_value()
    settings = {"RANKDESK_DATABASE_URL": url, "RANKDESK_PUBLIC_ATTRIBUTES": "view"}
    with running_api(tmp_path_factory.mktemp("api"), **settings) as server:
        yield server


@pytest.fixture
def api(town, server):
    with server.without_tracebacks(), Caller(server, town) as caller:
        yield caller.caught_up()
        until(lambda: not caller.health().get("search_log", {}).get("waiting"))  # not into the next test


def test_every_filter_class_is_registered():
    names = [
        module.name for module in pkgutil.iter_modules(strategies.filters.__path__, "strategies.filters.")
    ]
    members = (one for name in names for one in vars(importlib.import_module(name)).values())
    classes = {one for one in members if inspect.isclass(one) and issubclass(one, Filter)}
    assert {one for one in classes if hasattr(one, "name")} == set(FILTERS)


@pytest.mark.parametrize(
    "part", ["name", "cause", "options", "reads", "keeps", "clause", "asks_for", "reason", "none_left"]
)
def test_a_filter_that_lacks_a_part_is_refused_by_name(part):
    parts = {name: value for name, value in vars(Bedrooms).items() if name != part and name[0] != "_"}
    with pytest.raises(TypeError, match=f"The filter Partial lacks {part}"):
        type("Partial", (OptionFilter,), parts).check_definition()


def test_every_kind_of_option_has_a_column_and_a_control():
    kinds = set(get_args(OptionKind))
    assert set(COLUMN_KINDS) == kinds
    assert {kind for row in PANEL_ROWS for kind in row} == kinds - {"pairs"}


def test_no_option_takes_a_name_that_is_in_use():
    models = [SearchRequest.__mro__[2], SearchRequest, GuestRequest, *GuestRequest.__subclasses__()]
    taken = {name for model in models for name in inspect.get_annotations(model)}
    assert not OPTIONS.keys() & {*taken, "home", "view"}  # those two are in the console's addresses
    assert len({column.name for column in EVENTS.columns}) == len(EVENTS.columns)


def test_the_engine_explains_a_missing_home_and_an_empty_search(case):
    for row, home_id in enumerate(CATALOG.homes["id"].take(np.arange(len(HOMES)))):
        found = exclusions(CATALOG, STRATEGY, case.search, row)
        assert [one.filter for one in found] == ([] if home_id in case.kept else [case.filter.name])
        assert not any(re.search(r"^$|\b(nan|None)\b", one.reason) for one in found), found
    failing = catalog_of([one for one in HOMES if one["id"] in case.failed])
    empty = why_empty(rank(failing, STRATEGY, search_with(case.given, failing)))
    assert empty.filter == case.filter.name
    assert re.fullmatch(rf"Of {len(case.failed)} homes? in this area, none \w.*[^.]\.", empty.reason)


def commands_under(command):
    children = getattr(command, "commands", {}).values()
    return [command, *(one for child in children for one in commands_under(child))]


def test_commands(case, town, command):
    name = case.option.name
    taking = [
        one
        for one in commands_under(typer.main.get_command(app))
        if any(own.name == "radius_miles" for own in one.params)
    ]
    assert len(taking) >= 4
    for one in taking:
        [parameter] = [parameter for parameter in one.params if parameter.name == name]
        assert parameter.help == case.option.help
    flag = parameter.opts[0]
    given = [flag] if case.option.kind == "flag" else [part for text in case.texts for part in (flag, text)]
    arguments = ["--market", "Nashville", *given]
    assert set(ids(command("rank", *arguments, "--format", "json").json)) == case.kept
    why = command("explain", case.failed[0], *arguments, "--format", "json").json
    assert [one["filter"] for one in why["excluded_by"]] == [case.filter.name]
    asking = ["opensearch", "query", "--strategy", "price"]
    assert command(*asking, *arguments).json != command(*asking, "--market", "Nashville").json


def test_the_api_its_log_and_the_replay(case, api, town, actor):
    name, given = case.option.name, {case.option.name: case.texts}
    first = api.search(**given, page_size=1, cluster_zoom=3)
    assert sum(marker["count"] for marker in first["clusters"]["markers"]) == len(case.kept)
    found, cursor = ids(first), first["next_cursor"]
    assert not cursor or fault(api.ask(cursor=cursor)) == (422, "cursor")
    while cursor:
        answer = api.search(**given, cursor=cursor)
        found, cursor = found + ids(answer), answer["next_cursor"]
    assert sorted(found) == sorted(case.kept)

    reranked = api.submit("rerank", market="Nashville", home_ids=sorted(EVERY_ID), **case.given)
    assert reranked["left_out"] == [{"home_id": one, "because": case.filter.name} for one in case.failed]
    recommended = body(api.get("recommendations", params=given | {"limit": 100}))
    assert set(ids(recommended)) == case.kept
    assert fault(api.ask(**{name: "a\0=b"})) == (422, name)

    description = body(api.get(api.base_url.copy_with(path="/api/openapi.json")))
    parameters = description["paths"]["/api/v1/search"]["get"]["parameters"]
    assert {one["name"]: one["description"] for one in parameters}[name] == case.option.help
    assert name in description["components"]["schemas"]["RerankRequest"]["properties"]

    until(lambda: rows(town, f"SELECT 1 FROM searches WHERE id = '{first['search_id']}'"))
    replayed = replay(town, actor, first["search_id"]).query
    assert replayed.search.options == case.given
    assert case.words in describe_logged_search(replayed)


def test_imported_events(case, town, actor, command, tmp_path):
    when, cell = datetime.now(UTC).isoformat(), "|".join(case.texts)
    with (path := tmp_path / "events.csv").open("w", encoding="utf-8", newline="") as file:
        lines = [["s", when, "h0", 1, cell], ["s", when, "h1", 2, cell], ["t", when, "h0", 1, ""]]
        csv.writer(file).writerows(
            [["search_id", "searched_at", "home_id", "position", case.option.name], *lines]
        )
    assert command("import", "events", path).code == 0
    assert replay(town, actor, "s").query.search.options == case.given
    assert replay(town, actor, "t").query.search.options == {}


def test_links_and_rank_reports(case, town, actor):
    request = parse_search(market="Nashville", **case.given)
    assert parse_search_parameters(parse_qs(urlencode(search_parameters(request), doseq=True))) == request
    assert case.words and case.words in describe_logged_search(query_of(town, **case.given))

    subject = find_subject(town, actor, case.failed[0])
    sighting = check_search(town, subject, request)
    assert [one.filter for one in sighting.explanation.excluded_by] == [case.filter.name]
    # A remedy is optional, but one that is offered must work.
    assert all(lever.found_after for lever in levers_for_search(subject, sighting))
    if case.option.name not in WITHOUT_STAFF_OPTIONS:
        assert describe_causes(subject)[case.filter.name]


@pytest.mark.slow
def test_the_console(case, town, console, page):
    option = case.option
    visit(page, f"{console.url}/?market=Nashville")
    if option.kind == "pairs":
        visit(page, f"{page.url}&{urlencode(case.given, doseq=True)}")
    press(page, "Filters")
    if option.kind == "flag":
        page.get_by_text(option.label, exact=True).click()
    elif option.kind in ("text", *NUMERIC_KINDS):
        enter(page, f"{option.label} (USD)" if option.kind == "money" else option.label, case.texts[0])
    elif option.kind != "pairs":
        for text in case.texts:
            choose(page, option.label, option.choices.get(text, text))
    expect(page.get_by_text(case.words).first).to_be_visible()
    expect(page.locator(".results .list .rows .row")).to_have_count(len(case.kept))
    assert parse_search_parameters(parse_qs(urlsplit(page.url).query)).filter_options == case.given
    page.get_by_role("button", name="Clear filters").dispatch_event("click")
    expect(page.locator(".results .list .rows .row")).to_have_count(len(HOMES))


def matches(clause, document):
    """Evaluate a clause as OpenSearch would. tests/services holds every filter to a real cluster too."""
    [(kind, own)] = clause.items()
    if kind == "bool":
        fits = {name: [matches(one, document) for one in own.get(name, ())] for name in PARTS}
        is_wanted = any(fits["should"]) or not fits["should"]
        return all(fits["filter"] + fits["must"]) and is_wanted and not any(fits["must_not"])
    if kind == "exists":
        return own["field"] in document
    if kind not in ("term", "terms", "range"):
        pytest.skip(f"only a cluster can run a {kind} clause")
    [(field, wanted)] = own.items()
    values = document.get(field, [])
    values = values if isinstance(values, list) else [values]
    if kind == "range":
        return any(all(COMPARISONS[end](value, limit) for end, limit in wanted.items()) for value in values)
    return any(value in (wanted if kind == "terms" else [wanted]) for value in values)


def matching(clause):
    return {
        home_id for home_id, home in build_documents(CATALOG, np.arange(len(HOMES))) if matches(clause, home)
    }


def test_the_opensearch_clause_matches_the_homes_that_the_engine_keeps(case):
    for value in values_to_try(case.option.name):
        search = search_with({case.option.name: value})
        for made in type(case.filter).of(search):
            assert matching(made.clause(IndexClauses(search, CATALOG))) == passing(search.options), value


def test_words_that_read_the_last_homes_have_a_stand_in_for_opensearch(case):
    failed = Candidates(CATALOG, case.search, np.sort(CATALOG.homes.rows_of(case.failed)))
    blank = stand_in_home(catalog_of([]), case.search, {})
    if type(case.filter).stand_in is Filter.stand_in:
        assert case.filter.none_left(blank) == case.filter.none_left(failed), "it needs its own stand_in"


def test_a_clause_on_a_field_that_the_index_lacks_is_refused():
    build = IndexClauses(search_with({}), CATALOG)
    with pytest.raises(RankdeskError, match="filter on “bayesian_rating”"):
        build.in_range("bayesian_rating", gte=4)
    with pytest.raises(RankdeskError, match="filter on “address”"):
        build.labelled("address", "1 Main Street")


@pytest.mark.slow
def test_the_manuals_examples_pass_all_of_this_as_one_class_and_one_line_each(tmp_path):
    manual = (ROOT / "docs" / "developing" / "filters.md").read_text(encoding="utf-8")
    classes = re.findall(r"```python\n(class (\w+)\(OptionFilter\).*?)```", manual, re.DOTALL)
    package = shutil.copytree(ROOT / "strategies", tmp_path / "strategies") / "filters"
    registry, numbers = (
        (package / name).read_text(encoding="utf-8") for name in ("__init__.py", "numbers.py")
    )
    added = {name: code for code, name in classes if f"numbers.{name}," not in registry}
    lines = "".join(f"    numbers.{name},\n" for name in added)
    (package / "numbers.py").write_text("\n\n".join([numbers, *added.values()]), encoding="utf-8")
    (package / "__init__.py").write_text(
        registry.replace("    numbers.Price,\n", f"    numbers.Price,\n{lines}"), encoding="utf-8"
    )
    options = re.findall(r'Option\(\s*"(\w+)"', "".join(code for code, _ in classes))
    # The engine is imported first, since pytest then puts the checkout at the head of the path.
    code = "import sys, strategies, pytest; sys.exit(pytest.main(sys.argv[1:]))"
    result = subprocess.run(
        [sys.executable, "-c", code, __file__, "-q", "-k", " or ".join(options)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, ROOT)))},
        capture_output=True,
        text=True,
    )
    assert len(options) == 3 and result.returncode == 0, result.stdout
