import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from sqlalchemy import create_engine

from rankdesk.core.errors import RankdeskError, UnavailableError
from rankdesk.inventory.places.geocoder import Geocoder
from rankdesk.inventory.places.lookup import AddressNeeded
from rankdesk.inventory.places.rate_limit import RateLimitedError
from rankdesk.store.desk import Desk
from tests.api.callers import Caller, body, fault, until
from tests.strategies.builders import CENTRE, home
from tests.support.browsing import settle, visit
from tests.support.geocoding import stand_in
from tests.support.servers import running_api, running_console
from tests.support.stock import add_homes, order_of

CREDIT = "© OpenStreetMap contributors"
QUICKLY = {"requests_per_second": 1000}


@pytest.fixture
def service(desk):
    add_homes(desk, [home("a", 1, area="Midtown", name="Loft"), home("c", 40)])
    with stand_in() as server:
        yield server


def with_geocoder(desk, service, **options):
    settings = {"geocoder": "nominatim", "geocoder_options": service.options(**QUICKLY | options)}
    return Desk(desk.engine, desk.settings.model_copy(update=settings))


def environment(desk, service, **options):
    url = desk.settings.database_url.get_secret_value()
    return service.environment(**QUICKLY | options) | {"RANKDESK_DATABASE_URL": url}


def find(desk, geocoder, text):
    return geocoder.find(AddressNeeded(text, desk.snapshot().markets))


def test_an_address_is_sought_near_the_market_and_a_far_answer_is_refused(desk, service):
    desk = with_geocoder(desk, service)
    assert order_of(desk, place="1 Far & Away Road") == ["c"]
    assert order_of(desk, place="12 Main Street") == ["a"]
    west, south, east, north = map(float, service.calls[-1]["viewbox"].split(","))
    assert south < CENTRE[0] < north < south + 2 and west < CENTRE[1] < east < west + 2
    with pytest.raises(RankdeskError, match="near Nashville"):
        order_of(desk, place="10 Downing Street")

    add_homes(desk, [{"id": "m", "latitude": 35.15, "longitude": -90.05}], "Memphis", (35.15, -90.05))
    assert order_of(desk, market=None, place="12 Main Street") == ["a"]
    with pytest.raises(RankdeskError, match="near any market"):
        order_of(desk, market=None, place="10 Downing Street")


def test_hits_and_misses_are_cached_but_failures_are_not(desk, service):
    desk = with_geocoder(desk, service)
    for spelling in (str, str.upper):
        assert order_of(desk, place=spelling("12 Main Street")) == ["a"]
        with pytest.raises(RankdeskError, match="found no place"):
            order_of(desk, place=spelling("Nowhere"))
        with pytest.raises(UnavailableError, match="did not answer"):
            order_of(desk, place=spelling("garbled"))
    assert [call["q"] for call in service.calls] == ["12 Main Street", "Nowhere", "garbled", "GARBLED"]


def test_an_answer_that_drips_is_hung_up_on(desk, service):
    assert order_of(with_geocoder(desk, service), place="12 Main Street") == ["a"]
    with pytest.raises(UnavailableError, match="did not answer in time"):
        order_of(with_geocoder(desk, service, timeout=0.7), place="drip")
    assert service.hung_up.wait(20)


@pytest.mark.parametrize(("rate", "first", "wait"), [(1000, "busy", 3500), (0.01, "Nowhere", 100)])
def test_all_processes_keep_to_one_rate_and_one_pause(desk, service, rate, first, wait):
    options = json.dumps(service.options(requests_per_second=rate))
    one, other = (Geocoder(desk.engine, "nominatim", options) for _ in range(2))
    with pytest.raises(RankdeskError):
        find(desk, one, first)
    for geocoder in (one, other):
        with pytest.raises(RateLimitedError) as refusal:
            find(desk, geocoder, "12 Main Street")
        assert refusal.value.retry_after > wait
    assert len(service.calls) == 1


def test_lookups_wait_their_turn_and_one_address_is_looked_up_once(desk, service):
    geocoder = Geocoder(desk.engine, "nominatim", json.dumps(service.options(requests_per_second=5)))
    with ThreadPoolExecutor(8) as pool:
        places = pool.map(
            lambda text: find(desk, geocoder, text), ["12 Main Street", "1 Far & Away Road"] * 4
        )
        assert len(set(places)) == len(service.calls) == 2


def test_without_postgres_a_process_keeps_the_rate_by_itself(desk, service, tmp_path):
    nothing_listens = create_engine("postgresql+psycopg://", connect_args={"host": str(tmp_path)})
    geocoder = Geocoder(nothing_listens, "nominatim", json.dumps(service.options(requests_per_second=0.01)))
    assert find(desk, geocoder, "12 Main Street").centre
    with pytest.raises(RateLimitedError):
        find(desk, geocoder, "1 Far & Away Road")


def test_commands_credit_the_service(service, command, monkeypatch):
    for name, value in service.environment(**QUICKLY).items():
        monkeypatch.setenv(name, value)
    ranked = command("rank", "--place", "12 Main Street", "--format", "json")
    assert CREDIT in ranked.err and CREDIT in ranked.json["attribution"]
    assert "attribution" not in command("rank", "--place", "Midtown", "--format", "json").json


@pytest.mark.slow
def test_the_api_credits_the_service_and_serves_areas_while_it_hangs(desk, service, tmp_path):
    with (
        running_api(tmp_path, **environment(desk, service, timeout=60)) as server,
        Caller(server, desk) as api,
        ThreadPoolExecutor(6) as pool,
    ):
        asked = {"place": "12 Main Street"}
        for answer in (
            api.caught_up().search(**asked),
            api.submit("rerank", home_ids=["a"], **asked),
            body(api.get("recommendations", params=asked)),
            body(api.get("suggest", params=asked | {"q": "lo"})),
        ):
            assert CREDIT in answer["attribution"]
        assert fault(api.ask(place="10 Downing Street")) == (422, "place")

        hanging = [pool.submit(api.ask, place=f"drip {n}") for n in range(6)]
        until(lambda: len(service.calls) == 8)
        assert "attribution" not in api.search(place="Midtown")
        refusal = api.ask(place="busy")
        assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "3600")
        assert api.search(**asked)["total"] == 1
        service.closing.set()
        assert [answer.result().status_code for answer in hanging] == [503] * 6


@pytest.mark.slow
def test_the_console_credits_the_service(desk, service, tmp_path, page):
    with running_console(tmp_path, **environment(desk, service)) as console:
        search = "market=Nashville&place=12+Main+Street"
        page.goto(f"{console.url}/printable?home=a&{search}")
        expect(page.get_by_text(f"Address data {CREDIT}")).to_be_visible()
        for path in (f"?{search}", "prospect?home_at=12+Main+Street"):
            visit(page, f"{console.url}/{path}")
            expect(page.get_by_text(f"Address data {CREDIT}")).to_be_visible()


@pytest.mark.slow
def test_the_place_box_finds_an_address_and_gets_over_each_failure(desk, service, tmp_path, page):
    def look_up(address):
        box = page.get_by_role("combobox", name="Place")
        box.click()
        box.fill(address)
        box.press("Enter")
        settle(page)

    rows, alert = page.locator(".results .list .rows .row"), page.get_by_test_id("stAlert")
    with running_console(tmp_path, **environment(desk, service, timeout=3)) as console:
        visit(page, console.url)
        look_up("1 Far & Away Road")
        expect(rows).to_have_attribute("data-home", "c")
        expect(page.get_by_text(CREDIT)).to_be_visible()
        rows.click()
        expect(page.locator(".marker.selected")).to_be_visible()
        visit(page, page.url)
        expect(page.get_by_role("combobox", name="Place")).to_have_value("1 Far & Away Road")
        assert len(service.calls) == 1

        service.is_down = True
        look_up("12 Main Street")
        expect(alert).to_contain_text("The geocoder did not answer")
        service.is_down = False
        page.get_by_role("button", name="Try again").click()
        expect(rows).to_have_attribute("data-home", "a")

        for address, shown in [
            ("Nowhere", "found no place called “Nowhere”"),
            ("10 Downing Street", "near Nashville"),
            ("drip", "did not answer"),
            ("busy", "rate limit"),
        ]:
            look_up(address)
            expect(alert).to_contain_text(shown)
            expect(alert).not_to_contain_text("Error")
        look_up("Midtown")
        expect(rows).to_have_attribute("data-home", "a")
        expect(page.get_by_text(CREDIT)).to_have_count(0)
        assert "Traceback" not in console.log()
